"""The ports on which the models answer without memory: open to the operator's programs, and shut to websites."""

import pytest

QUESTION = {"messages": [{"role": "user", "content": "What is my name?"}], "max_tokens": 12}


def direct_url(stack, profile):
    return f"http://127.0.0.1:{stack.settings[f'LLAMA_{profile.upper()}_PORT']}"


@pytest.mark.parametrize("profile", ["4b", "05b"])
def test_a_program_gets_the_model_without_memory(stack, profile):
    stack.run("memstore", "add", "my name is Andrew")
    url = direct_url(stack, profile)
    answer = stack.http.post(f"{url}/v1/chat/completions", json=QUESTION).raise_for_status()
    assert "Andrew" not in answer.text
    assert stack.http.post(f"{url}/completion", json={"prompt": "One, two,", "n_predict": 2}).json()["content"]
    assert stack.http.get(f"{url}/memory").status_code == 404
    assert "Andrew" in stack.chat(profile, "What is my name?")


@pytest.mark.parametrize(
    "headers", [{"Origin": "https://other.example"}, {"Origin": "null"}, {"Host": "other.example"}]
)
def test_a_website_is_refused(stack, headers):
    refused = stack.http.post(f"{direct_url(stack, '4b')}/v1/chat/completions", json=QUESTION, headers=headers)
    assert refused.status_code == 403
    assert "access-control-allow-origin" not in refused.headers


@pytest.mark.parametrize("action", ["save", "restore"])
def test_no_client_can_save_or_restore_a_snapshot(stack, action):
    for url in (direct_url(stack, "4b"), stack.url("4b")):
        assert stack.http.post(f"{url}/slots/0?action={action}", json={"filename": "mine"}).status_code == 403
    assert b"mine" not in stack.compose("exec", "llama-4b", "ls", "/snapshots").stdout


def test_the_port_wants_the_models_key_and_not_the_proxys(new_stack):
    stack = new_stack("05b", MEMPROXY_KEY="for-the-chat", LLAMA_API_KEY="for-the-model")
    stack.start()

    def status(key, **headers):
        headers["Authorization"] = f"Bearer {key}"
        return stack.http.get(f"{direct_url(stack, '05b')}/props", headers=headers).status_code

    assert status("for-the-model") == 200
    assert status("for-the-model", Host="clone:8081") == 200  # as from another PC
    assert status("wrong") == 401

    stack.chat("05b", "How do I prune an apple tree?", key="for-the-chat")
    stack.wait_for_detail("05b", "contextdef_stage.py: done")
    (stack.folder / "transcripts/laptop.md").write_text("User: I run Fedora on my laptop.\n")
    assert "Wrote" in stack.run("proposer")
