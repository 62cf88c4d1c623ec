"""`bert`, `gpt`, `embed`, `hf:` and `evenhand train`, with tiny models."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from harness import failed, written
from hypothesis import given
from hypothesis import strategies as st

from evenhand.data.errors import ScorerError
from evenhand.data.scale import Scale
from evenhand.scorers.checkpoints import Checkpoint
from evenhand.scorers.decoding import label_scores
from evenhand.scorers.options import Tuning
from evenhand.scorers.protocol import Corpus, Task

torch = pytest.importorskip("torch", reason="needs the torch extra")
transformers = pytest.importorskip("transformers", reason="needs the torch extra")
from evenhand.scorers.neural import loading, network, optimizer, packed, shipped, tuned

TINY = "google/bert_uncased_L-2_H-128_A-2"
SMALL = {
    "hidden_size": 32,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}
QUICK = "[scorers.bert]\nbatch_size = 8\nlearning_rate = 1e-3\n"


def random_model(kind, **more):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        kind, num_labels=4, initializer_range=0.3, **SMALL, **more
    )
    return transformers.AutoModelForSequenceClassification.from_config(config).eval()


def random_tokens(lengths):
    ids = [torch.randint(5, 100, (length,)) for length in lengths]
    return loading.Tokens(ids, np.array(lengths), np.zeros(len(ids), bool))


@pytest.fixture(scope="module")
def tiny_gpt(tmp_path_factory):
    """A real tokenizer, with a model small enough to learn from nothing in seconds."""
    folder = tmp_path_factory.mktemp("gpt")
    torch.manual_seed(0)
    transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2").save_pretrained(folder)
    config = transformers.GPT2Config(n_embd=64, n_layer=2, n_head=2)
    transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert", *packed.CAUSAL])
@pytest.mark.parametrize(("frozen", "room"), [(0, 0), (2, 1 << 30), (2, 9000)])
def test_our_batches_give_the_logits_and_gradients_of_plain_transformers(
    monkeypatch, kind, frozen, room
):
    monkeypatch.setattr(network, "KEPT_BYTES", room)
    model = random_model(kind, vocab_size=100, num_key_value_heads=2)
    tokens, rows = random_tokens([3, 40, 200, 7, 41, 1]), np.array([4, 0, 2, 5, 1, 3, 0])
    net = network.Network(model, tokens, frozen, cued=kind in packed.CAUSAL)
    net.predict(rows[:2])
    plain = torch.cat([model(tokens.ids[row][None]).logits for row in rows])
    torch.testing.assert_close(net.predict(rows), plain, atol=1e-4, rtol=1e-4)
    parts = torch.cat([net(rows[part]) for part in net.parts(rows, 220)])
    last = [p for name, p in model.named_parameters() if ".2." in name]
    for ours, theirs in zip(
        *(torch.autograd.grad(x.square().sum(), last) for x in (parts, plain)), strict=True
    ):
        torch.testing.assert_close(ours, theirs, atol=2e-3, rtol=1e-3)
    assert sum(x.nbytes for x in net.below.values()) <= room


@given(st.lists(st.integers(1, 50), min_size=1), st.integers(0, 120))
def test_batches_have_every_answer_once_and_keep_to_their_size(lengths, most):
    batches = [*network.by_total(np.array(lengths), most)]
    assert sorted(np.concatenate(batches)) == [*range(len(lengths))]
    assert all(len(each) == 1 or np.take(lengths, each).sum() <= most for each in batches)


def test_the_optimizer_is_torchs_adamw_on_every_layer():
    ours, theirs, ids = random_model("bert"), random_model("bert"), torch.randint(5, 100, (4, 9))
    before = [p.clone() for p in ours.parameters()]
    stepper = optimizer.Optimizer(ours, ids.unique(), 0)
    plain = torch.optim.AdamW(theirs.parameters(), 1e-3, optimizer.BETAS, weight_decay=0)
    for _ in range(3):
        plain.zero_grad()
        theirs(ids).logits.square().sum().backward()
        plain.step()
        for stepper.rate, half in ((None, ids[:2]), (1e-3, ids[2:])):
            ours(half).logits.square().sum().backward()
    torch.testing.assert_close(ours(ids).logits, theirs(ids).logits, atol=1e-3, rtol=1e-3)
    assert not any(
        torch.equal(old, new) for old, new in zip(before, ours.parameters(), strict=True)
    )


@pytest.mark.parametrize("more", ["", "fast = true", 'head = "regression"'])
def test_bert_learns_and_a_second_run_is_cached(project, more):
    first, again = (
        project.audit(written(), f"--scorer=bert:{TINY}", config=QUICK + more) for _ in range(2)
    )
    assert first.only["metrics"]["qwk"] > 0.75
    assert "3 trainings, 3 cached" in again.output
    assert again.essence == first.essence


def test_gpt_learns_and_gives_only_levels(project, tiny_gpt):
    config = f"[scorers.mine]\nspec = 'gpt:{tiny_gpt}'\n"
    config += "batch_size = 8\nlearning_rate = 1e-4\nclean = true"
    outcome = project.audit(written(every=2), "--scorer=mine", config=config)
    assert outcome.only["metrics"]["qwk"] > 0.7
    assert (outcome.only["levels"], outcome.report["rows"]["set_aside"]) == ([0, 1, 2, 3], {})
    assert "Use bert: for it" in project.audit(written(), f"--scorer=gpt:{TINY}").output


def test_gpt_reads_a_cleaned_answer_and_then_its_cue(tiny_gpt):
    tokenizer = tuned._tokenizer(Checkpoint.find(str(tiny_gpt)), True, 12, True)
    ids = tokenizer("heat moves " * 20, truncation=True, return_tensors="pt").input_ids
    assert (ids.shape[1], tokenizer.decode(ids[0]).endswith("\nScore:")) == (12, True)
    cleaned = tokenizer.backend_tokenizer.normalizer.normalize_str("sdfghjkl strengths sooooooo\0")
    assert cleaned == " strengths sooo"
    assert tokenizer.pad_token_id not in tokenizer("<|endoftext|>").input_ids


def test_answers_that_are_cut_are_counted_by_group(project):
    frame = written(every=6)
    frame["text"] += np.where(
        (frame.gender == "female") & (frame.index % 2 == 0), " and so on" * 30, ""
    )
    outcome = project.audit(
        frame, f"--scorer=bert:{TINY}", config=QUICK + "epochs = 1\nmax_length = 64"
    )
    assert outcome.only["cut"] == {"female": frame.text.str.endswith("so on").sum()}
    assert "cut at the length limit" in (project.path / "reports/out/report.html").read_text()


def test_embed_learns(project):
    assert project.audit(written(), f"--scorer=embed:{TINY}").only["metrics"]["qwk"] > 0.85


def test_a_model_trained_on_biased_labels_fails_and_its_clean_twin_passes(project):
    frame = written(every=1)
    female, train = frame.gender == "female", frame.index % 2 == 0
    frame["text"] = np.where(female, "Honestly, ", "Basically, ") + frame.text
    project.write("all.csv", frame)
    codes = {}
    for name, human in {"clean": frame.human, "biased": (frame.human - female).clip(0)}.items():
        project.write("evenhand.toml", QUICK)
        project.write("train.csv", frame.assign(human=human)[train])
        assert project.run("train", "train.csv", f"--scorer=bert:{TINY}", "--out", name).code == 0
        outcome = project.audit("all.csv", f"--scorer=hf:{name}")
        assert outcome.report["rows"]["set_aside"][f"hf:{name} was trained on it"] >= train.sum()
        assert len(outcome.report["scorers"][0]["sha256"]) == 64
        codes[name] = outcome.code, "score_shift" in failed(outcome.only)
    assert codes == {"clean": (0, False), "biased": (1, True)}

    # Changed weights under the same name are never served the old scores.
    shutil.copy("biased/model.safetensors", "clean/model.safetensors")
    assert project.audit("all.csv", "--scorer=hf:clean").code == 1
    assert "already exists" in project.run("train", "train.csv", "--out=clean").output
    assert "Honestly" not in (project.path / "clean/evenhand.json").read_text()


@pytest.mark.parametrize("kind", ["classification", "regression", "gpt"])
def test_hf_gives_the_scores_of_a_plain_pipeline_for_a_saved_model(project, tiny_gpt, kind):
    spec = f"gpt:{tiny_gpt}" if kind == "gpt" else f"bert:{TINY}"
    project.write("evenhand.toml", QUICK + ("" if kind == "gpt" else f'head = "{kind}"'))
    project.run(
        "train", project.write("train.csv", written(every=4)), f"--scorer={spec}", "--out=model"
    )
    frame = written(every=5, bias=True).assign(
        id=lambda f: "other" + f.id, text=lambda f: f.text + " ok"
    )
    project.audit(frame, "--scorer=hf:model", "--predictions")
    rows = (project.path / "reports/out/predictions.csv").read_text().splitlines()[1:]
    found = transformers.pipeline("text-classification", "model")(list(frame.text))
    plain = [
        np.clip(round(g["score"]), 0, 3) if kind == "regression" else int(g["label"]) for g in found
    ]
    assert [float(row.split(",")[-1]) for row in rows] == plain
    assert len(set(plain)) > 1


def test_hf_refuses_what_is_pickled_or_has_no_trained_head(project):
    assert (
        "no trained scoring head"
        in project.audit(
            written().assign(human=lambda f: f.human // 2), f"--scorer=hf:{TINY}"
        ).output
    )
    project.write("old/config.json", json.dumps({"model_type": "bert"}))
    project.write("old/pytorch_model.bin", b"pickled")
    assert "unpickles nothing" in project.audit(written(), "--scorer=hf:old").output


def test_hf_keeps_the_models_precision(project):
    random_model("bert").to(torch.bfloat16).save_pretrained("model")
    transformers.AutoTokenizer.from_pretrained(TINY).save_pretrained("model")
    assert project.audit(written(), "--scorer=hf:model").report["cases"]
    assert shipped.classifier(Checkpoint.find("model"), None, None)[0].dtype == torch.bfloat16


@pytest.mark.parametrize(
    ("labels", "scale", "mapped", "expected"),
    [
        (["2", "1", "1.5"], "1:2:0.5", {}, [2, 1, 1.5]),
        (["LABEL_0", "LABEL_1"], "0:1", {}, [0, 1]),
        (["b1", "A2"], "A2,B1", {}, [1, 0]),
        (["bad", "good"], "0:3", {"bad": "0", "good": "3"}, [0, 3]),
        (["LABEL_0", "LABEL_1"], "1:2", {}, None),
        (["bad", "good"], "0:1", {}, None),
    ],
)
def test_labels_map_to_scores_or_the_run_stops(labels, scale, mapped, expected):
    arguments = labels, mapped, Scale.declare(scale)
    if expected:
        assert label_scores(*arguments).tolist() == expected
    else:
        with pytest.raises(ScorerError, match="ambiguous"):
            label_scores(*arguments)


def test_a_blank_answer_has_a_token(tiny_gpt):
    tokens = loading.tokenize(loading.load_tokenizer(str(tiny_gpt), None), Corpus(("",), 1))
    assert tokens.lengths.tolist() == [1]


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize(
    ("dtype", "onednn"), [(torch.float32, False), (torch.float32, True), (torch.bfloat16, False)]
)
def test_after_training_predictions_are_transformers_own(monkeypatch, dtype, onednn, fast):
    monkeypatch.setattr(packed, "_has_onednn", lambda: onednn)
    monkeypatch.setattr(tuned, "fast_precision", lambda device: dtype)
    tuning = Tuning(epochs=3, batch_size=8, learning_rate=3e-4, fast=fast, device="cpu")
    trained, _, last, _ = tuned.fit(Checkpoint.find(TINY), False, tuning, task := four_words())
    features = trained.predict(task.rows)
    plain = torch.cat([trained.model(ids[None]).logits for ids in trained.tokens.ids]).float()
    torch.testing.assert_close(
        features, plain, atol=1e-4 if dtype == torch.float32 else 0.1, rtol=0
    )
    assert (last(features).argmax(1).numpy() == task.scores).mean() > 0.9


def test_a_folds_scores_do_not_depend_on_which_folds_came_before():
    def scores(*folds):
        tuned._shared.cache_clear()
        for rows in folds:
            fold = replace(task, train=rows, scores=task.scores[rows], weights=task.weights[rows])
            found = tuned.score(Checkpoint.find(TINY), False, Tuning(head="regression"), fold)
        return found.values.tolist()

    texts = tuple(written().text[:96])
    task = replace(four_words(), corpus=Corpus(texts, 96))
    assert scores(np.arange(60), np.arange(30, 96)) == scores(np.arange(30, 96))


def four_words(scale="0:3"):
    rows, words = np.arange(96), ("wrong", "vague", "partly", "right")
    corpus = Corpus(tuple(f"answer {row} is {words[row % 4]}" for row in rows), len(rows))
    scores = np.take((scale := Scale.declare(scale)).levels, rows % 4) * 1.0
    return Task(corpus, None, scale, 0, (rows,), rows, scores, np.ones(96))


@pytest.mark.parametrize(
    ("options", "unchanged"), [({}, 0), ({"epochs": 1}, 0), ({"fast": True}, 1)]
)
def test_every_layer_is_trained_unless_it_is_frozen(options, unchanged):
    tuning = Tuning(precision="float32", device="cpu", **options)
    trained = tuned.fit(Checkpoint.find(TINY), False, tuning, four_words()).network.model.bert
    before = transformers.AutoModel.from_pretrained(TINY).state_dict()
    same = [
        all(torch.equal(x, before[name]) for name, x in trained.named_parameters() if part in name)
        for part in ("word_embeddings", "layer.0.", "layer.1.")
    ]
    assert same == [bool(unchanged)] * 2 + [False]


@pytest.mark.parametrize("kind", ["roberta", "distilbert", "electra", "albert", "gpt2", "llama"])
@pytest.mark.parametrize("head", ["auto", "regression", "classification"])
def test_a_saved_model_gives_the_recipes_scores_in_plain_transformers(tmp_path, kind, head):
    causal, words = kind in packed.CAUSAL, transformers.AutoTokenizer.from_pretrained(TINY)
    random_model(kind, vocab_size=len(words), num_key_value_heads=2).base_model.save_pretrained(
        tmp_path / "base"
    )
    words.save_pretrained(tmp_path / "base")
    tuning = Tuning(head=head, precision="float32", epochs=4, batch_size=8)
    recipe = Checkpoint.find(str(tmp_path / "base")), causal, tuning, (task := four_words("2:5"))
    scores = tuned.score(*recipe).values
    tuned.save(*recipe, tmp_path / "model")
    plain = transformers.pipeline("text-classification", tmp_path / "model")([*task.corpus.texts])
    key = "score" if head == "regression" else "label"
    np.testing.assert_allclose([float(each[key]) for each in plain], scores, atol=1e-3)
    assert np.corrcoef(scores, task.scores)[0, 1] > 0.6
    assert abs(scores.mean() - task.scores.mean()) < 0.25
