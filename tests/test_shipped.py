"""`hf:` gives transformers' own result, on tiny random models of each common kind, or refuses."""

import io
import json
import shutil

import numpy as np
import pytest
from harness import written

import evenhand
from evenhand.data.errors import ScorerError
from evenhand.data.scale import Scale
from evenhand.scorers.checkpoints import Checkpoint
from evenhand.scorers.options import Pretrained
from evenhand.scorers.protocol import Context, Corpus, Task

torch = pytest.importorskip("torch", reason="needs the torch extra")
transformers = pytest.importorskip("transformers", reason="needs the torch extra")
from safetensors.torch import load_file, save_file

from evenhand.scorers.neural import shipped

SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
USUAL = SIZES | {"intermediate_size": 32, "max_position_embeddings": 66}
DECODER = USUAL | {"num_key_value_heads": 1, "head_dim": 8}
ARCHITECTURES = {
    **dict.fromkeys(["bert", "roberta", "xlm-roberta", "electra", "albert", "mpnet"], USUAL),
    **dict.fromkeys(["llama", "mistral", "gemma"], DECODER),
    "distilbert": SIZES | {"hidden_dim": 32, "max_position_embeddings": 66},
    "modernbert": USUAL | {"bos_token_id": 3, "cls_token_id": 3, "sep_token_id": 4},
    "deberta-v2": USUAL
    | {"relative_attention": True, "position_biased_input": False, "pooler_hidden_size": 16}
    | {"pos_att_type": ["p2c", "c2p"], "position_buckets": 16},
    "longformer": USUAL | {"attention_window": 8},
    "xlnet": {"d_model": 16, "n_layer": 2, "n_head": 2, "d_inner": 32, "d_head": 8},
    "gpt2": SIZES | {"n_positions": 66},
    "t5": {"d_model": 16, "num_layers": 1, "num_heads": 2, "d_ff": 32, "decoder_start_token_id": 1},
}
LIMITS = dict.fromkeys(["roberta", "xlm-roberta", "mpnet", "longformer"], 64)
LIMITS |= dict.fromkeys(["deberta-v2", "xlnet", "t5"], 150)
TEXTS = (*written().text[:10], "", "heat moves the particles " * 30, "water is hot " * 90)
PROBLEMS = [("regression", 1), ("single_label_classification", 4), (None, 4), ("regression", 3)]


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    """Folders of two tokenizers that have only a SentencePiece model."""
    import sentencepiece

    model, found = io.BytesIO(), {}
    special = {"unk_id": 0, "pad_id": 1, "bos_id": 3, "eos_id": 2, "minloglevel": 2}
    special["user_defined_symbols"] = ["[CLS]", "[SEP]", "[MASK]", "<cls>", "<sep>", "<mask>"]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(written().text), model_writer=model, vocab_size=120, **special
    )
    for kind in ("Albert", "XLNet"):
        found[kind] = folder = tmp_path_factory.mktemp(kind)
        (folder / "spiece.model").write_bytes(model.getvalue())
        (folder / "tokenizer_config.json").write_text(
            json.dumps({"tokenizer_class": f"{kind}Tokenizer"})
        )
    return found


@pytest.fixture
def saved(tmp_path, words):
    def save(kind="bert", problem="regression", outputs=1, name="model", **more):
        torch.manual_seed(0)
        folder = shutil.copytree(words["XLNet" if kind == "xlnet" else "Albert"], tmp_path / name)
        end = (tokenizer := transformers.AutoTokenizer.from_pretrained(folder))("a").input_ids[-1]
        if kind in ("modernbert", "mistral"):  # transformers chooses their tokenizer's class itself
            tokenizer.save_pretrained(folder)
        given = {
            "vocab_size": 140,
            "pad_token_id": 1,
            "eos_token_id": end,
            "initializer_range": 0.4,
        }
        given |= {"num_labels": outputs, "problem_type": problem} | ARCHITECTURES[kind] | more
        config = transformers.AutoConfig.for_model(kind, **given)
        model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
        model.save_pretrained(folder)
        return model, folder

    return save


def ours(folder, scale="0:3", names=(), **options):
    corpus, rows = Corpus(TEXTS, len(TEXTS)), (np.arange(len(TEXTS)),)
    task = Task(corpus, None, Scale.declare(scale), 0, rows, context=Context(names=names))
    return shipped.score(Checkpoint.find(str(folder)), Pretrained(**options), task)


def theirs(model, folder, limit=66):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    each = (tokenizer(t, truncation=True, max_length=limit, return_tensors="pt") for t in TEXTS)
    with torch.no_grad():
        return torch.cat([model(**inputs).logits for inputs in each]).double().numpy()


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_every_architecture_gives_transformers_own_scores(saved, kind):
    for n, (problem, outputs) in enumerate(PROBLEMS):
        model, folder = saved(kind, problem, outputs, f"model{n}")
        logits = theirs(model, folder, LIMITS.get(kind, 66))
        found = ours(folder, max_length=150, **{"trait": "LABEL_2"} if outputs == 3 else {})
        expected = logits[:, -1] if problem == "regression" else logits.argmax(1)
        assert found.values == pytest.approx(expected, abs=2e-4)
        assert (found.cut[-3], found.cut[-1]) == (False, True)


def test_a_model_without_positions_reads_as_far_as_its_tokenizer_lets_it(saved):
    model, folder = saved("deberta-v2")
    assert ours(folder).values == pytest.approx(theirs(model, folder, 9999)[:, 0], abs=2e-4)


def test_sigmoid_outputs_are_never_read_as_points(saved):
    model, folder = saved(problem="multi_label_classification")
    chance = 1 / (1 + np.exp(-theirs(model, folder)[:, 0]))
    assert ours(folder, "0:1").values == pytest.approx(chance, abs=1e-4)
    assert ours(folder, "1:5", output="sigmoid").values == pytest.approx(1 + 4 * chance, abs=1e-3)
    for each in (folder, saved(problem=None, name="unsaid")[1]):
        with pytest.raises(ScorerError, match='or "sigmoid"'):
            ours(each, "3:8")


@pytest.mark.parametrize("problem", ["regression", None])
def test_a_trait_is_chosen_among_several_outputs(saved, problem):
    model, folder = saved(problem=problem, outputs=3, id2label={0: "a", 1: "b", 2: "syntax"})
    logits = theirs(model, folder)
    assert ours(folder, names=("Syntax",)).values == pytest.approx(logits[:, 2], abs=1e-4)
    assert ours(folder, traits=[*"xyz"], trait="y").values == pytest.approx(logits[:, 1], abs=1e-4)
    with pytest.raises(ScorerError, match=r"traits = \[\.\.\.\]"):
        ours(folder)


def test_traits_by_prompt_run_the_model_once(project, saved, monkeypatch):
    _, folder = saved(outputs=2, initializer_range=0.02, id2label={0: "a", 1: "b"})
    frame, sizes = written(("gelatin", "falling weights"), 9).assign(A=lambda f: f.human, B=1), []
    predict = shipped.Network.predict
    monkeypatch.setattr(
        shipped.Network, "predict", lambda s, r, a: sizes.append(len(r)) or predict(s, r, a)
    )
    settings = {"item_columns": ["A", "B"], "column": {"item": "item"}, "device": "cpu"}
    settings["scorers"] = {"hf": {"counterfactual": False}}
    report = evenhand.evaluate(frame.drop(columns="human"), scorer=f"hf:{folder}", **settings)
    assert (len(report.cases), report.errors) == (5, [])
    assert sum(size for size in sizes if size > 32) == frame.text.nunique()


def edited(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def with_weights(folder, change):
    save_file(
        change(load_file(folder / "model.safetensors")),
        folder / "model.safetensors",
        {"format": "pt"},
    )


FAULTS = {
    "the class EssayModel": lambda f: edited(f / "config.json", architectures=["EssayModel"]),
    "code of its own": lambda f: edited(f / "config.json", auto_map={"AutoModel": "own.Model"}),
    "such as attention_pool": lambda f: with_weights(
        f, lambda w: w | {"attention_pool.weight": torch.ones(2)}
    ),
    "under other names": lambda f: with_weights(
        f, lambda w: {k.replace("bert.", "backbone."): v for k, v in w.items()}
    ),
    "no tokenizer files": lambda f: [
        (f / name).unlink() for name in ("spiece.model", "tokenizer_config.json")
    ],
}


@pytest.mark.parametrize("fault", FAULTS)
def test_what_would_give_other_scores_is_refused(project, saved, fault):
    FAULTS[fault](folder := saved()[1])
    project.write("model/own.py", "open('ran', 'w')")
    for kind in ["hf", *["bert", "embed"] * (fault in [*FAULTS][3:])]:
        (error,) = evenhand.evaluate(written(every=9), scorer=f"{kind}:{folder}").errors
        assert fault in error
        assert "python: scorer" in error
    assert not (project.path / "ran").exists()


@pytest.mark.parametrize("kind", ["bert", "roberta", "llama"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_lora_adapter_gives_pefts_own_scores(saved, tmp_path, kind, dtype):
    import peft

    model, base = saved(kind)
    model.base_model.to(dtype).save_pretrained(base)  # with no head
    start = transformers.AutoModelForSequenceClassification.from_pretrained(base, num_labels=1)
    lora = peft.LoraConfig(task_type="SEQ_CLS", init_lora_weights=False)
    (adapted := peft.get_peft_model(start, lora).eval()).save_pretrained(tmp_path / "lora")
    expected = theirs(adapted, base, LIMITS.get(kind, 66))[:, 0]
    found = ours(tmp_path / "lora", output="points").values
    assert found == pytest.approx(expected, abs=1e-3 if dtype == torch.float32 else 0.15)
    before = Checkpoint.find(str(tmp_path / "lora"))
    edited(base / "config.json", layer_norm_eps=0.1)
    assert Checkpoint.find(str(tmp_path / "lora")) != before


def test_the_device_key_is_followed(project, saved, monkeypatch):
    monkeypatch.setattr(
        torch.cuda, "is_available", lambda: True
    )  # which would fail if it were used
    frame = written(every=9)
    for kind in ("hf", "embed", "bert"):
        settings = {"device": "cpu", "scorers": {"bert": {"epochs": 1}}}
        folder = saved(name=kind, initializer_range=0.02)[1]
        assert evenhand.evaluate(frame, scorer=f"{kind}:{folder}", **settings).errors == []
