"""Model and tool calls in the OpenInference and GenAI conventions.

A call whose provider payload is not in the span is given the shape of an OpenAI chat request and response.
Functions here take what they use out of the attributes, so that the rest can be shown once.
"""

import re
from typing import Final

from traces.formats.jsontext import dumps
from traces.formats.otlp.decoding import Attributes, objects, structured
from traces.tree.conventions import text_at
from traces.tree.nodes import Json

SPAN_KIND: Final = "openinference.span.kind"
CATEGORY_OF_KIND: Final = {
    "LLM": "llm",
    "TOOL": "tool",
    "AGENT": "agent",
    "CHAIN": "function",
    "RETRIEVER": "retriever",
    "EMBEDDING": "embedder",
    "RERANKER": "reranker",
    "GUARDRAIL": "guardrail",
    "EVALUATOR": "evaluator",
}
_CATEGORY_OF_OPERATION: Final = {
    "chat": "llm",
    "text_completion": "llm",
    "generate_content": "llm",
    "embeddings": "embedder",
    "execute_tool": "tool",
    "invoke_agent": "agent",
    "create_agent": "agent",
    "invoke_workflow": "function",
    "retrieval": "retriever",
}
_INDEXED = re.compile(r"(\d{1,9})\.(.*)", re.DOTALL | re.ASCII)


def first_text(attributes: Attributes, *names: str) -> str | None:
    for name in names:
        if (value := attributes.get(name)) and type(value) is str:
            return value
    return None


def category_of(attributes: Attributes) -> str | None:
    if kind := first_text(attributes, SPAN_KIND):
        return CATEGORY_OF_KIND.get(kind.upper(), kind.lower())
    if operation := first_text(attributes, "gen_ai.operation.name"):
        return _CATEGORY_OF_OPERATION.get(operation)
    return "llm" if "gen_ai.request.model" in attributes or "llm.model_name" in attributes else None


def tool_name(attributes: Attributes, span_name: str | None) -> str | None:
    """Without what a convention adds to it in the span's name."""
    named = first_text(attributes, "gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
    return named or (span_name and span_name.removeprefix("execute_tool "))


def _take_list(attributes: Attributes, prefix: str) -> list[Attributes]:
    """The list that is flattened as `<prefix><index>.<name>`."""
    items: dict[int, Attributes] = {}
    for name in [name for name in attributes if name.startswith(prefix)]:
        if match := _INDEXED.fullmatch(name, len(prefix)):
            items.setdefault(int(match[1]), {})[match[2]] = attributes.pop(name)
    return [items[index] for index in sorted(items)]


def _tool_call(call_id: Json, name: Json, arguments: Json) -> Json:
    text = arguments if arguments is None or type(arguments) is str else dumps(arguments).decode()
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": text}}


def _inference_part(part: Attributes) -> Json:
    fields = {name.removeprefix("message_content."): value for name, value in part.items()}
    url = fields.get("image.image.url")
    return fields if url is None else {"type": "image_url", "image_url": {"url": url}}


def _flattened_message(flat: Attributes) -> Json:
    """Of OpenInference, or of GenAI's older `gen_ai.prompt.<index>.*`."""
    message = {name.removeprefix("message."): value for name, value in flat.items()}
    if contents := _take_list(message, "contents."):
        message["content"] = list(map(_inference_part, contents))
    if calls := _take_list(message, "tool_calls."):
        named = ({name.rpartition(".")[2]: value for name, value in call.items()} for call in calls)
        message["tool_calls"] = [_tool_call(call.get("id"), call.get("name"), call.get("arguments")) for call in named]
    return message


def _gen_ai_messages(message: Attributes) -> list[Json]:
    """One message of parts. In a chat request, each tool result is a message of its own."""
    if "parts" not in message:
        return [message]
    own = {name: value for name, value in message.items() if name != "parts"}
    results, content, thoughts = [], [], []
    calls: list[Json] = []
    for part in objects(message, "parts"):
        match part.get("type"):
            case "text":
                content.append({"type": "text", "text": part.get("content")})
            case "reasoning":
                thoughts.append(text_at(part, "content") or "")
            case "tool_call":
                calls.append(_tool_call(part.get("id"), part.get("name"), part.get("arguments")))
            case "tool_call_response":
                response = part.get("response", part.get("result"))
                results.append({"role": "tool", "tool_call_id": part.get("id"), "content": response})
            case _:
                content.append(part)
    if results and not (content or thoughts or calls):
        return results
    own["content"] = content[0].get("text", content) if len(content) == 1 else content or None
    if thoughts:
        own["reasoning_content"] = "\n\n".join(thoughts)
    if calls:
        own["tool_calls"] = calls
    return [*results, own]


def _take_messages(attributes: Attributes, inference: str, gen_ai: str, older: str) -> list[Json]:
    if flattened := _take_list(attributes, inference) or _take_list(attributes, older):
        return list(map(_flattened_message, flattened))
    listed = objects({"messages": structured(attributes.get(gen_ai))}, "messages")
    if listed:
        del attributes[gen_ai]
    return [each for message in listed for each in _gen_ai_messages(message)]


def take_request(attributes: Attributes) -> Json:
    """None if the span has no messages."""
    messages = _take_messages(attributes, "llm.input_messages.", "gen_ai.input.messages", "gen_ai.prompt.")
    if instructions := structured(attributes.pop("gen_ai.system_instructions", None)):
        system = {"role": "system", "parts" if type(instructions) is list else "content": instructions}
        messages[:0] = _gen_ai_messages(system)
    if not messages:
        return None
    tools = [structured(tool.get("tool.json_schema")) for tool in _take_list(attributes, "llm.tools.")]
    optional = {
        "model": first_text(attributes, "gen_ai.request.model"),
        "tools": tools or structured(attributes.pop("gen_ai.tool.definitions", None)),
    }
    return {"messages": messages} | {name: value for name, value in optional.items() if value}


def take_response(attributes: Attributes) -> Json:
    """None if the span has no messages."""
    messages = _take_messages(attributes, "llm.output_messages.", "gen_ai.output.messages", "gen_ai.completion.")
    choices = [
        {"finish_reason": message.pop("finish_reason", attributes.get("llm.finish_reason")), "message": message}
        for message in messages
    ]
    return {"choices": choices} if choices else None


def take_value(attributes: Attributes, side: str, gen_ai: str) -> Json:
    """OpenInference's `input.value` or `output.value`, else the GenAI attribute."""
    attributes.pop(f"{side}.mime_type", None)
    return structured(attributes.pop(f"{side}.value" if f"{side}.value" in attributes else gen_ai, None))
