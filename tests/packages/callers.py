"""Makes the same call through each client, and gives each answer the same form."""

import asyncio
import base64
import importlib
import inspect
import json
import keyword
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import httpx
import pydantic
from apps import App, Json


@dataclass(frozen=True)
class Call:
    app: App
    id: str
    input: Json
    answers: dict[str, Json] = field(default_factory=dict)
    take: int | None = None
    token: str | None = None

    @property
    def capability(self) -> Json:
        return self.app.capabilities[self.id]

    @property
    def files(self) -> dict[str, Json]:
        """The uploads in the input, each with its bytes as `data`."""
        properties = self.capability["input_schema"].get("properties", {})
        uploads = (name for name in self.input if "#/$defs/Upload" in json.dumps(properties.get(name)))
        return {name: _file(self.input[name]) for name in uploads}


def _file(upload: Json) -> Json:
    if isinstance(upload, dict):
        return upload
    assert upload.startswith("data:")
    with urlopen(upload) as content:
        return {"media_type": content.headers.get_content_type(), "data": base64.b64encode(content.read()).decode()}


Answer = dict[str, Json]
"""It has an `output`, the Base64 of a `file`, or an `error` with its `code`, `reason`, `message` and `data`."""


def _plain(value: Any) -> Json:
    """The JSON of an output. A field that the client does not know gets a `+` before its name."""
    if isinstance(value, pydantic.BaseModel):
        fields = type(value).model_fields
        known = {
            it.alias or name: getattr(value, name) for name, it in fields.items() if name in value.model_fields_set
        }
        return _plain(known | {f"+{name}": extra for name, extra in (value.model_extra or {}).items()})
    if isinstance(value, dict):
        return {name: _plain(member) for name, member in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _invoke(package: Any, client: Any, call: Call) -> Any:
    method = client
    for word in call.id.split("."):
        method = getattr(method, word + "_" * keyword.iskeyword(word))
    options = {"answers": call.answers} if call.answers else None
    files = {
        name: package.Upload(base64.b64decode(file["data"]), file.get("name"), file["media_type"])
        for name, file in call.files.items()
    }
    parameters = list(inspect.signature(method).parameters.values())[:-1]
    if parameters and parameters[0].kind is not inspect.Parameter.KEYWORD_ONLY:
        return method(call.input | files, options=options)
    # The keyword arguments are in the order of the schema's properties.
    names = dict(zip(call.capability["input_schema"].get("properties", {}), parameters, strict=True))
    required = {name for name, parameter in names.items() if parameter.default is inspect.Parameter.empty}
    if not required <= call.input.keys() <= names.keys():
        raise Unwritable
    return method(**{names[name].name: value for name, value in (call.input | files).items()}, options=options)


class Unwritable(Exception):
    """The input lacks an argument of the Python method, or has one that the method does not take."""


def _failure(error: Any) -> Answer:
    return {"error": {"code": error.code, "reason": error.reason, "message": error.message, "data": error.data}}


_NO_TLS: Any = False


def python(url: str, call: Call) -> Answer:
    package = importlib.import_module(f"{call.app.name}_client")
    # Loading certificates would take most of the time of this test, and every server here is on plain HTTP.
    with package.Client(url, call.token, http=httpx.Client(verify=_NO_TLS, timeout=30)) as client:
        try:
            result = _invoke(package, client, call)
            if isinstance(result, package.Download):
                return {"file": base64.b64encode(result.read()).decode()}
            if isinstance(result, package.JobHandle):
                result = result.wait()
            return {"output": _plain(list(islice(result, call.take)) if inspect.isgenerator(result) else result)}
        except package.ApiError as error:
            return _failure(error)


def python_async(url: str, call: Call) -> Answer:
    package = importlib.import_module(f"{call.app.name}_client")

    async def run() -> Answer:
        async with package.AsyncClient(url, call.token, http=httpx.AsyncClient(verify=_NO_TLS, timeout=30)) as client:
            result = _invoke(package, client, call)
            if inspect.isasyncgen(result):
                items: list[Json] = []
                async for item in result:
                    items.append(_plain(item))
                    if len(items) == call.take:
                        await result.aclose()
                return {"output": items}
            result = await result
            if isinstance(result, package.AsyncDownload):
                return {"file": base64.b64encode(await result.read()).decode()}
            return {"output": _plain(await result.wait() if isinstance(result, package.AsyncJobHandle) else result)}

    try:
        return asyncio.run(run())
    except package.ApiError as error:
        return _failure(error)


_node = subprocess.Popen(
    ["node", Path(sys.argv[1], "caller.ts")], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
)


def typescript(url: str, call: Call) -> Answer:
    assert _node.stdin and _node.stdout
    request = {**vars(call), "url": url, "app": call.app.name, "files": call.files}
    print(json.dumps(request), file=_node.stdin, flush=True)
    return dict(json.loads(_node.stdout.readline()))


def command_line(url: str, call: Call) -> Answer:
    """Runs the command with `--remote`. A capability that has no command is called through the bridge to MCP."""
    environment = call.app.environment | {f"{call.app.name.upper()}_TOKEN": call.token or ""}
    program = [call.app.program, "--remote", url]
    if not (command := call.capability["surfaces"].get("cli")):
        return _through_bridge(program, environment, call)
    words = [word for word in command.split() if word[0].isalnum()]
    answers = [f"--answer={key}={json.dumps(answer)}" for key, answer in call.answers.items()]
    output_schema = call.capability["output_schema"]
    is_file = output_schema.get("title") == "File"
    arguments = [
        *program,
        *words,
        "--self.input" if "input" in call.capability["input_schema"].get("properties", {}) else "--input",
        json.dumps(call.input),
        *answers,
        *(["-o", "-"] if is_file else ["--json"]),
    ]
    if call.take is not None:
        with subprocess.Popen(arguments, env=environment, stdout=subprocess.PIPE) as process:
            items = [json.loads(line) for line in islice(process.stdout or [], call.take)]
            process.terminate()
        return {"output": items}
    done = subprocess.run(arguments, env=environment, capture_output=True, check=False)
    if done.returncode != 0:
        if is_file:
            done = subprocess.run([*arguments[:-2], "--json"], env=environment, capture_output=True, check=False)
        return _json_failure(json.loads(done.stderr.splitlines()[-1]))
    if is_file:
        return {"file": base64.b64encode(done.stdout).decode()}
    values = [json.loads(line) for line in done.stdout.splitlines()]
    return {"output": values if call.capability.get("streams") else values[0]}


def _json_failure(error: Json) -> Answer:
    return {"error": {name: error.get(name) for name in ("code", "reason", "message", "data")}}


def _through_bridge(program: list[str], environment: dict[str, str], call: Call) -> Answer:
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "dev.onefold/answers": call.answers,
    }
    params = {"name": call.capability["surfaces"]["mcp"], "arguments": call.input, "_meta": meta}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    reply = json.loads(subprocess.check_output([*program, "mcp"], input=request + "\n", env=environment, text=True))
    if not (result := reply.get("result")):
        return {"error": reply["error"]}
    if result.get("isError"):
        return _json_failure(json.loads(result["content"][0]["text"]))
    output = result["structuredContent"]
    return {"output": output if call.capability["output_schema"].get("type") == "object" else output["result"]}


CALLERS: list[Callable[[str, Call], Answer]] = [python, python_async, typescript, command_line]
