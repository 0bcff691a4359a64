import json
import subprocess
import sys

import kg
from support.processes import toxkg

POSTS = "Key,Body,targets,likes\n1,Hello,Women;wizards,3\n2,Bye,Islam,0\n"


def test_inspect_shows_each_column_and_target(write):
    path = write(POSTS)
    facts = kg.inspect_corpus(path, text_column="Body")
    assert (facts["layout"], facts["posts"], facts["annotated"]) == ("plain", 2, 2)
    assert [tuple(each.values()) for each in facts["columns"]] == [
        ("key", None, "1"),
        ("body", "the text", "Hello"),
        ("targets", "names of targets", "Women;wizards"),
        ("likes", None, "3"),
    ]
    assert [tuple(each.values()) for each in facts["targets"]] == [
        ("Women", "gender", 1),
        ("Islam", "religion", 1),
        ("wizards", None, 1),
    ]
    command = ("inspect", path, "--mapping", write('text-column = "Body"', "map.toml"))
    assert json.loads(toxkg(*command, "--format", "json").stdout) == facts
    lines = [" ".join(line.split()) for line in toxkg(*command).stdout.splitlines()]
    assert {"likes (not read) 3", "wizards (no group) 1", "posts 2"} <= set(lines)


def test_inspect_describes_a_file_of_annotations_alone(write):
    facts = kg.inspect_corpus(write("id,worker,toxic\n1,p,1\n1,q,0\n"))
    assert (facts["rows"], facts["posts"], facts["annotators"]) == (2, 1, 2)
    assert facts["notes"] == [
        "It has no texts. Give it after the file of its posts, or to toxkg add."
    ]


def test_the_commands_load_without_polars():
    code = "import sys, kg.cli; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
