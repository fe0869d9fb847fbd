"""The queries and documents of retrievers and rerankers. Functions here take what they use out of the attributes."""

from traces.formats.otlp.decoding import Attributes, parsed_structure, take_first, take_list
from traces.tree.nodes import Json


def _take_documents(attributes: Attributes, prefix: str) -> list[Json]:
    documents = []
    for flat in take_list(attributes, prefix):
        document = {name.removeprefix("document."): value for name, value in flat.items()}
        documents.append(
            document | {"metadata": parsed_structure(document["metadata"])} if "metadata" in document else document
        )
    return documents


def take_value(attributes: Attributes, side: str) -> Json:
    """What was looked for, or the list of the documents that were found."""
    if side == "output":
        return (
            _take_documents(attributes, "retrieval.documents.")
            or _take_documents(attributes, "reranker.output_documents.")
            or parsed_structure(attributes.pop("gen_ai.retrieval.documents", None))
        )
    query = take_first(attributes, "gen_ai.retrieval.query.text", "reranker.query")
    documents = _take_documents(attributes, "reranker.input_documents.")
    return {"query": query, "documents": documents} if documents else query
