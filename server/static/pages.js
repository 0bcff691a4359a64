// Two conveniences. Every page works without them.

const showAll = document.getElementById("show-all");
showAll.checked = sessionStorage.getItem("show-all") === "true";
showAll.addEventListener("change", () => sessionStorage.setItem("show-all", showAll.checked));

document.getElementById("query")?.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
});
