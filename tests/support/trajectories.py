"""ATIF documents and Harbor jobs, written briefly."""

import io
import json
import zipfile

PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010806000000"
    "1f15c4890000000d4944415478da63f8cfc0f01f0005000201a5f645400000000049454e44ae426082"
)


def trajectory(*steps, name="bot", **header):
    numbered = [{"step_id": number, **step} for number, step in enumerate(steps, 1)]
    return {"schema_version": "ATIF-v1.7", "agent": {"name": name, "version": "1"}, **header, "steps": numbered}


def user(message="Hello", **fields):
    return {"source": "user", "message": message, **fields}


def system(message="", **fields):
    return {"source": "system", "message": message, **fields}


def agent(message="", *, calls=(), results=(), **fields):
    """`calls` are names, which serve as their ids too."""
    step = {"source": "agent", "message": message, **fields}
    if calls:
        step["tool_calls"] = [{"tool_call_id": name, "function_name": name, "arguments": {}} for name in calls]
    if results:
        step["observation"] = {"results": list(results)}
    return step


def delegates(**reference):
    return agent(calls=["delegate"], results=[{"source_call_id": "delegate", "subagent_trajectory_ref": [reference]}])


def as_json(value, **options):
    return json.dumps(value, **options).encode()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def harbor_job():
    """Three trials: two with the very same trajectory, and one that failed before it had any."""

    def result(trial, reward=None, **fields):
        rewards = None if reward is None else {"rewards": {"reward": reward}}
        names = {"trial_name": trial, "task_name": trial.partition("__")[0], "agent_info": {"name": "bot"}}
        return as_json({**names, "verifier_result": rewards, **fields})

    run = as_json(trajectory(user("Make hello.txt"), agent("Done"), session_id="NORMALIZED_SESSION_ID"))
    failure = {"exception_type": "AgentTimeoutError", "exception_message": "Timed out after 900 s"}
    return {
        "job/result.json": as_json({"n_total_trials": 3}),
        "job/job.log": b"Starting 3 trials\n",
        "job/hello__aaaaaaa/result.json": result("hello__aaaaaaa", 1.0),
        "job/hello__aaaaaaa/agent/trajectory.json": run,
        "job/hello__aaaaaaa/agent/mini-swe-agent.trajectory.json": as_json({"messages": [], "info": {}}),
        "job/hello__aaaaaaa/agent/sessions/native.jsonl": b'{"type": "user", "uuid": "u1", "message": {}}\n',
        "job/hello__bbbbbbb/result.json": result("hello__bbbbbbb"),
        "job/hello__bbbbbbb/verifier/reward.txt": b"0\n",
        "job/hello__bbbbbbb/agent/trajectory.json": run,
        "job/chess__ccccccc/result.json": result("chess__ccccccc", exception_info=failure),
    }
