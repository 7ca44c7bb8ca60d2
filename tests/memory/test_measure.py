def test_a_binary_file_in_context_bears_its_own_cost(v1):
    before = v1.json("ls")["context_tokens"]
    v1.commit({"system/noise.md": bytes(range(256)) * 10, "system/picture.png": bytes(range(256))})
    listing = v1.json("ls")
    tokens = {file["path"]: file["tokens"] for file in listing["files"]}
    assert tokens["system/noise.md"] > 0.9 * (listing["context_tokens"] - before)
    assert tokens["system/picture.png"] == 0
