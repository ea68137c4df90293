import os
import sys
from functools import partial

import numpy as np
import pytest

import denota
from denota import DenotaError, KnowledgeBase, TagInput
from denota.encoders.models import text_encoder
from denota.encoders.network import Network
from denota.kg.settings import ENGLISH_MODEL


@pytest.fixture(scope="module")
def address():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # On any system, this keeps Ray to loopback.
        import ray

        # That process asks cloud metadata addresses where it is, even with usage statistics off. Tasks don't need it.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        context = ray.init(
            "local", num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1", object_store_memory=2**28
        )
        yield context.address_info["address"]
        ray.shutdown()


def test_a_cluster_builds_and_tags_as_one_process_does(address, shared_tiles, tmp_path, monkeypatch):
    pictures = sorted(shared_tiles.folder.parent.glob("*.png"))[:9]
    inputs = [TagInput("a red sign", picture) for picture in pictures] + [TagInput("a disc", b"no picture")]
    alone = shared_tiles.tag_many(inputs)
    monkeypatch.setattr("denota.encoders.onnx.workers", None)  # Nothing may be encoded in this process.
    with denota.on_ray(address):
        model = shared_tiles.info()["picture_model"]
        kb = KnowledgeBase.build(tmp_path / "kb", shared_tiles.folder.parent / "tiles.csv", picture_model=model)
        assert kb.tag_many(inputs) == alone


def test_a_killed_worker_loses_nothing(address, tmp_path):
    def die_once(mark, tokens):
        if not mark.exists():
            mark.touch()
            os.kill(os.getpid(), 9)
        return tokens

    texts, encoder = [f"tile number {n}" for n in range(20)], text_encoder(ENGLISH_MODEL)
    with denota.on_ray(address):
        vectors = Network(ENGLISH_MODEL, "text").embed(encoder.inputs(texts), partial(die_once, tmp_path / "died"))
    assert (tmp_path / "died").exists()
    assert np.array_equal(vectors, encoder.encode(texts))


def test_without_ray_the_install_command_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(DenotaError, match=r"pip install 'denota\[ray\]'"), denota.on_ray("127.0.0.1:1"):
        pass
