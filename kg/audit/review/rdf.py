"""The journals as triples, and the results that follow from them."""

from pathlib import Path

import polars as pl
from pyoxigraph import Literal, NamedNode, Quad

from kg.audit.review.verdicts import NEEDS_CONTEXT, Verdict
from kg.errors import counted, listing
from kg.graph import folder, journal, queries
from kg.graph.journal import Entry
from kg.graph.provenance import Facts, node, statements
from kg.graph.triples import describe, iri, typed
from kg.graph.vocabulary import PREFIXES, post_iri, segment
from kg.graph.writer import Writer

ALL_GROUPS = "all"


class Replay:
    """One pass over a folder's journals."""

    def __init__(self, writer: Writer, graph: Path, base: str) -> None:
        self.writer = writer
        self.graph = graph
        self.base = base
        self.questions = {NEEDS_CONTEXT: node("tk:needsContext")} | {
            str(name): NamedNode(str(group)) for name, group in writer.select("review-groups").rows
        }
        self.absent: dict[str, set[str]] = {}

    def run(self) -> list[str]:
        """Add what the store lacks, and derive again what a new verdict can change."""
        self._forget("review-forget")
        self._verdicts(journal.read(self.graph / folder.VERDICTS))
        self.writer.derive("review-outcomes")
        if samples := journal.read(self.graph / folder.SAMPLES):
            for number, entry in enumerate(samples, 1):
                self._sample(number, entry)
            self.writer.derive("review-strata")
            self.writer.derive("review-estimates")
        scores = journal.read(self.graph / folder.SCORES)
        latest = {entry.details["name"]: (n, entry) for n, entry in enumerate(scores, 1)}
        for name, (number, entry) in latest.items():
            self._classifier(name, number, entry)
        notes = [
            f"{name} has entries for {counted(len(keys), 'post')} whose id or group is no longer "
            f"in the graph: {listing(sorted(keys), most=5)}. They are kept, and not counted."
            for name, keys in self.absent.items()
        ]
        facts: Facts = {
            "rdf:type": node("tk:Journal"),
            "dcterms:title": "Reviews",
            "tk:readingNote": [*notes],
        }
        self.writer.load(statements(f"{self.base}journal", facts))
        return notes

    def _verdicts(self, entries: list[Entry]) -> None:
        triples = []
        latest: dict[tuple[NamedNode, str], NamedNode] = {}
        unranked = set()
        for number, entry in enumerate(entries, 1):
            source = NamedNode(f"{self.base}verdicts/{number}")
            triples.append(self._source(source, "verdicts", entry))
            for position, verdict in enumerate((Verdict(*row) for row in entry.rows), 1):
                post = self._post(folder.VERDICTS, verdict.corpus, verdict.id, verdict.question)
                if post is None:
                    continue
                pair, this = (post, verdict.question), NamedNode(f"{source.value}/{position}")
                if not verdict.ranked:
                    unranked.add(pair)
                reviewer, person = self._person(verdict.reviewer)
                facts: Facts = {
                    "rdf:type": [node("tk:Verdict"), node("prov:Entity")],
                    "oa:motivatedBy": node("oa:assessing"),
                    "oa:hasTarget": post,
                    "tk:question": self.questions[verdict.question],
                    "tk:answer": verdict.answer,
                    "tk:pickedByRank": pair not in unranked,
                    "sioc:content": verdict.note or [],  # So that --no-text drops it.
                    "prov:wasAttributedTo": reviewer,
                    "prov:generatedAtTime": _time(entry),
                    "prov:hadPrimarySource": source,
                    "prov:wasRevisionOf": latest.get(pair) or [],
                }
                triples += [person, statements(this.value, facts)]
                latest[pair] = this
        triples += [statements(p.value, {"tk:latestVerdict": v}) for (p, _), v in latest.items()]
        self.writer.load(*triples)

    def _sample(self, number: int, entry: Entry) -> None:
        sample = NamedNode(f"{self.base}sample/{number}")
        own: Facts = {
            "rdf:type": node("tk:ReviewSample"),
            "tk:sampleNumber": number,
            "tk:sampleSeed": entry.details["seed"],
        }
        triples = [self._source(sample, "sample", entry), statements(sample.value, own)]
        groups = {g: n for g, n in entry.details["labelled"].items() if g in self.questions}
        totals = {ALL_GROUPS: sum(groups.values())} if len(groups) > 1 else {}
        for name, labelled in (groups | totals).items():
            estimate: Facts = {"tk:sample": sample, "tk:scope": name, "tk:labelled": labelled}
            triples.append(statements(f"{sample.value}/{segment(name)}", estimate))
        for group, stratum, population in entry.details["strata"]:
            if group in groups:
                facts: Facts = {
                    "tk:stratumOf": [
                        NamedNode(f"{sample.value}/{segment(name)}") for name in (group, *totals)
                    ],
                    "tk:question": self.questions[group],
                    "tk:population": population,
                    "tk:isCensus": stratum == 0,
                }
                triples.append(statements(f"{sample.value}/{segment(group)}/{stratum}", facts))
        for corpus, post_id, group, stratum in entry.rows:
            if post := self._post(folder.SAMPLES, corpus, post_id, group):
                subject = f"{sample.value}/{segment(group)}/{stratum}"
                triples.append(statements(subject, {"tk:drew": post}))
        self.writer.load(*triples)

    def _classifier(self, name: str, number: int, entry: Entry) -> None:
        classifier = NamedNode(f"{self.base}classifier/{segment(name)}")
        source = NamedNode(f"{self.base}scores/{number}")
        rows = [
            (post.value, score, with_parent[0] if with_parent else None)
            for corpus, post_id, score, *with_parent in entry.rows
            if (post := self._post(folder.SCORES, corpus, post_id))
        ]
        if Quad(classifier, node("prov:hadPrimarySource"), source) not in self.writer.store:
            self._forget("classifier-forget", classifier=[classifier])
            schema = {"post": pl.String, "score": pl.Float64, "score-with-parent": pl.Float64}
            scores = pl.DataFrame(rows, schema, orient="row")
            outputs = {c: NamedNode(f"{classifier.value}/{c}") for c in scores.columns[1:]}
            has_parents = scores["score-with-parent"].count() > 0
            facts: Facts = {
                "rdf:type": node("tk:Classifier"),
                "dcterms:title": name,
                "dcterms:description": entry.details.get("description", []),
                "tk:outputProperty": outputs["score"],
                "tk:outputWithParent": outputs["score-with-parent"] if has_parents else [],
                "tk:givesProbabilities": all(scores[c].is_between(0, 1).all() for c in outputs),
                "tk:threshold": float(entry.details["threshold"]),
                "prov:hadPrimarySource": source,
            }
            values = {str(output): typed(column, "double") for column, output in outputs.items()}
            self.writer.load(
                self._source(source, "scores", entry),
                statements(classifier.value, facts),
                describe(scores, iri(pl.col("post")), values),
            )
            self.writer.derive("classifier-false-positives", classifier=[classifier])
        self.writer.derive("classifier-bias", classifier=[classifier])

    def _post(
        self, journal_name: str, corpus: str, post_id: str, question: str = NEEDS_CONTEXT
    ) -> NamedNode | None:
        post = NamedNode(post_iri(self.base, corpus, post_id))
        is_post = Quad(post, node("rdf:type"), node("sioc:Post"))
        if question in self.questions and is_post in self.writer.store:
            return post
        self.absent.setdefault(journal_name, set()).add(f"{corpus}/{post_id}")
        return None

    def _source(self, source: NamedNode, role: str, entry: Entry) -> bytes:
        user, person = self._person(entry.by)
        facts: Facts = {
            "rdf:type": node("prov:Entity"),
            "tk:role": role,
            "tk:fileName": entry.file,
            "tk:sha256": entry.sha256,
            "prov:wasAttributedTo": user,
            "prov:generatedAtTime": _time(entry),
        }
        return person + statements(source.value, facts)

    def _person(self, name: str) -> tuple[NamedNode, bytes]:
        # One segment, where a corpus's annotators have two, so the two never share an IRI.
        person = f"{self.base}annotator/{segment(name)}"
        facts: Facts = {"rdf:type": node("prov:Person"), "dcterms:identifier": name}
        return NamedNode(person), statements(person, facts)

    def _forget(self, name: str, **values: list[NamedNode]) -> None:
        update = queries.bind(queries.load(f"build/{name}").sparql, values)
        self.writer.store.update(update, prefixes=PREFIXES)


def _time(entry: Entry) -> Literal:
    return Literal(entry.at, datatype=node("xsd:dateTime"))
