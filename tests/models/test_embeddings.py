import asyncio

import numpy as np
import pytest
from tokenizers import Tokenizer

from bootstrap.choices import default_embedding
from bootstrap.settings import Settings
from infrastructure.embeddings.registry import EmbedderRegistry
from tests.support.tiny_model import write_tiny_model


def load(folder):
    choice = default_embedding(Settings(embedding_model=str(folder)))
    return asyncio.run(EmbedderRegistry(None, choice).open(choice))


def of_question(embedder, text):
    return asyncio.run(embedder.embed_questions([text]))[0]


@pytest.mark.parametrize(
    ("folder", "exported_from"), [("anything", "BAAI/bge-small-zh-v1.5"), (Settings().embedding_model, "")]
)
def test_bge_takes_the_cls_state_and_instructs_only_questions(tmp_path, minilm, folder, exported_from):
    table = write_tiny_model(tmp_path / folder, minilm / "tokenizer.json", exported_from)
    tokenizer, embedder = Tokenizer.from_file(str(minilm / "tokenizer.json")), load(tmp_path / folder)
    tokenizer.no_truncation()
    tokenizer.no_padding()

    def cls_state(text):
        rows = table[tokenizer.encode(text).ids]
        state = rows[0] + rows.sum(axis=0)
        return pytest.approx(state / np.linalg.norm(state), abs=1e-5)

    passages = ["a rather longer passage, 300 tokens " * 40, "中文", "return policy"]
    assert [list(vector) for vector in asyncio.run(embedder.embed_passages(passages))] == [
        cls_state(passage) for passage in passages
    ]
    assert of_question(embedder, "中文") == cls_state("为这个句子生成表示以用于检索相关文章：中文")


def test_other_models_take_the_mean_and_have_another_fingerprint(tmp_path, minilm):
    table = write_tiny_model(tmp_path / "plain", minilm / "tokenizer.json", "some/encoder")
    write_tiny_model(tmp_path / "moved", minilm / "tokenizer.json", "some/encoder")
    write_tiny_model(tmp_path / "bge", minilm / "tokenizer.json", "BAAI/bge-small-zh-v1.5")
    plain, moved, bge = (load(tmp_path / name) for name in ("plain", "moved", "bge"))

    total = table[[101, 7592, 102]].sum(axis=0)  # [CLS] hello [SEP]
    assert of_question(plain, "hello") == pytest.approx(total / np.linalg.norm(total), abs=1e-5)
    assert plain.fingerprint == moved.fingerprint != bge.fingerprint


def test_the_end_of_a_text_past_the_token_limit_still_counts(minilm):
    embedder, filler = load(minilm), "The meeting was adjourned until further notice. " * 70
    endings = ["Kettles have a two-year warranty. " * 20, "Parcels are sent by courier. " * 20]

    vectors = np.array(asyncio.run(embedder.embed_passages([filler + ending for ending in endings])))
    about_kettles, about_parcels = vectors @ of_question(embedder, "kettle warranty")

    assert about_kettles > about_parcels + 0.1
