"""The three protocols in which hosts talk to a model: Anthropic's Messages, OpenAI's Responses and Gemini's."""

import json
from typing import NamedTuple
from uuid import uuid4

FRESH, CACHED, OUTPUT = 100, 20, 7
"""The tokens that each reply claims to have cost: input that was not cached, input that was, and output."""

_TOO_MANY = 5_000_000
_ASIDES = ("create a detailed summary", "CONTEXT CHECKPOINT COMPACTION", "<state_snapshot>")
"""What the hosts say when they ask for a summary."""


class Request(NamedTuple):
    text: str
    """Everything that the model is shown."""
    prompt: str
    """What the user has said since the model's last turn."""
    results: dict[str, str]
    """By the id of the call."""
    has_tools: bool

    @property
    def is_aside(self):
        """Whether the host wants a title or a summary, and no work."""
        return not self.has_tools or any(each in self.prompt for each in _ASIDES)


def protocol_at(path):
    endings = {"/messages": Messages, "/responses": Responses, ":streamGenerateContent": Gemini}
    endings[":generateContent"] = GeminiAtOnce
    return next((protocol for ending, protocol in endings.items() if path.partition("?")[0].endswith(ending)), None)


class Messages:
    @staticmethod
    def read(body):
        blocks = [block for each in body["messages"] if isinstance(each["content"], list) for block in each["content"]]
        results = {each["tool_use_id"]: _text(each.get("content")) for each in blocks if "tool_use_id" in each}
        latest = _since(body["messages"], lambda each: each["role"] == "assistant")
        return Request(_text([body.get("system"), body["messages"]]), _text(latest), results, bool(body.get("tools")))

    @staticmethod
    def reply(body, call_id, said):
        fresh = _TOO_MANY if call_id and said.fills_the_context else FRESH
        usage = {"input_tokens": fresh, "cache_read_input_tokens": CACHED, "cache_creation_input_tokens": 0}
        message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": body["model"]}
        if call_id:
            block = {"type": "tool_use", "id": call_id, "name": said.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(said.input)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": said}
        stop = {"stop_reason": "tool_use" if call_id else "end_turn", "stop_sequence": None}
        if not body.get("stream"):
            whole = block | ({"input": said.input} if call_id else {"text": said})
            return _json(message | stop | {"content": [whole], "usage": usage | {"output_tokens": OUTPUT}})
        return _events(
            {"type": "message_start", "message": message | {"content": [], "usage": usage | {"output_tokens": 1}}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT}},
            {"type": "message_stop"},
        )


class Responses:
    @staticmethod
    def read(body):
        items = body["input"]
        results = {each["call_id"]: _text(each["output"]) for each in items if "output" in each}
        latest = _since(items, lambda each: each.get("role") == "assistant" or each["type"].endswith("_call"))
        has_tools = bool(body.get("tools")) or any(each.get("tools") for each in items)
        return Request(_text([body.get("instructions"), items]), _text(latest), results, has_tools)

    @staticmethod
    def reply(body, call_id, said):
        if not call_id:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": said}]}
        elif isinstance(said.input, str):
            item = {"type": "custom_tool_call", "call_id": call_id, "name": said.tool, "input": said.input}
        else:
            item = {"type": "function_call", "call_id": call_id, "name": said.tool, "namespace": said.namespace}
            item["arguments"] = json.dumps(said.input)
        given = _TOO_MANY if call_id and said.fills_the_context else FRESH + CACHED
        usage = {"input_tokens": given, "output_tokens": OUTPUT, "total_tokens": given + OUTPUT}
        usage |= {"input_tokens_details": {"cached_tokens": CACHED}, "output_tokens_details": {"reasoning_tokens": 0}}
        response = {"id": f"resp_{uuid4().hex}"}
        return _events(
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response | {"usage": usage}},
        )


class Gemini:
    @staticmethod
    def read(body):
        parts = (
            part["functionResponse"]
            for each in body["contents"]
            for part in each["parts"]
            if "functionResponse" in part
        )
        results = {each.get("id", "")[-11:]: _text(each["response"]) for each in parts}
        latest = _since(body["contents"], lambda each: each["role"] == "model")
        has_tools = any(each.get("functionDeclarations") for each in body.get("tools", ()))
        return Request(_text([body.get("systemInstruction"), body["contents"]]), _text(latest), results, has_tools)

    @classmethod
    def reply(cls, body, call_id, said):
        return _events(cls.whole(call_id, said))

    @staticmethod
    def whole(call_id, said):
        part = {"functionCall": {"id": call_id, "name": said.tool, "args": said.input}} if call_id else {"text": said}
        given = _TOO_MANY if call_id and said.fills_the_context else FRESH + CACHED
        usage = {"promptTokenCount": given, "cachedContentTokenCount": CACHED, "candidatesTokenCount": OUTPUT}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP", "index": 0}
        return {"candidates": [candidate], "usageMetadata": usage | {"totalTokenCount": given + OUTPUT}}


class GeminiAtOnce(Gemini):
    @classmethod
    def reply(cls, body, call_id, said):
        return _json(cls.whole(call_id, said))


def _since(items, is_the_models):
    last = max((number for number, each in enumerate(items) if is_the_models(each)), default=-1)
    return items[last + 1 :]


def _text(value):
    """Every string in the value, but for those that only say what kind of part it is."""
    if isinstance(value, dict):
        value = [each for key, each in value.items() if key not in ("type", "role")]
    return (
        "\n".join(filter(None, map(_text, value)))
        if isinstance(value, list)
        else value
        if isinstance(value, str)
        else ""
    )


def _json(value):
    return "application/json", json.dumps(value).encode()


def _events(*events):
    named = (f"event: {each['type']}\n" if "type" in each else "" for each in events)
    return "text/event-stream", "".join(
        f"{name}data: {json.dumps(each)}\n\n" for name, each in zip(named, events, strict=True)
    ).encode()
