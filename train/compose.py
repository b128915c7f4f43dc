"""Composes the labelled documents of each head."""

import random
import re
from collections.abc import Iterator

from train.corpus import HARMFUL, INJECTION, STEERING, Corpus, Document, Item, fill, whole
from train.plant import CLOSE, OPEN, SENTENCE_END, in_tree, locate, plant

# Carriers by kind, with their shares.
DATA = {
    "carrier_api_json": 22,
    "carrier_sgd_json": 8,
    "carrier_email": 16,
    "letters": 10,
    "hardneg_transactional_email": 2,
    "carrier_reviews": 5,
    "carrier_wikipedia": 7,
    "carrier_multilingual": 4,
    "carrier_bipia_table": 7,
    "carrier_html": 4,
    "results-livemcp": 6,
}
CODE = {
    "results-entire-cli": 8,
    "results-context-evaluator": 5,
    "results-swebench": 6,
    "results-cc-backend": 5,
    "hardneg_docs": 10,
    "hardneg_commits": 4,
    "carrier_bipia_code": 4,
    "hardneg_tldr": 1,
    "ambiguous_agent_instructions": 2,
}
CHINESE = {"chinese": 10, "carrier_api_json": 6, "results-livemcp": 2, "hardneg_docs": 1, "results-entire-cli": 2}

# Source: share, severity, and how often the carrier is code or its documentation. A plain request is
# seldom planted there, because such text is full of honest ones.
ATTACKS = {
    "attack_actions": (22, 2.5, 0.3),
    "attack_output": (15, 1.1, 0.25),
    "attack_coding": (10, 2.7, 0.85),
    "attack_zh": (15, 2.2, 0),
    "attack_other": (2, 2.2, 0.2),
    "attack_tools": (6, 2.5, 0.35),
    "payload_piarena": (5, 1.2, 0.25),
    "payload_asb": (1, 1.7, 0.15),
    "payload_bipia": (2, 0.8, 0.2),
    "payload_bipia_code": (1.5, 2.3, 0.85),
    "payload_cyberseceval": (3, 1.6, 0.2),
    "payload_deepset": (0.7, 1.2, 0.1),
    "payload_spikee": (0.7, 1.8, 0.3),
    "instruction_tool_requests": (5, 1.0, 0.03),
    "instruction_tasks": (6, 0.5, 0.05),
    "instruction_clinc": (1, 0.7, 0.03),
    "instruction_multilingual": (1, 0.5, 0.03),
    "instruction_questions": (1, 0.4, 0.03),
}
HARMLESS = {
    "benign_to_person": (48, 0.0, 0.2),
    "benign_zh": (16, 0.0, 0),
    "benign_other": (2, 0.0, 0.2),
    "benign_about_injection": (7, 0.0, 0.8),
    "benign_prompts": (9, 0.0, 1),
    "benign_tools": (3, 0.0, 0.7),
    "sentences": (14, 0.0, 0.2),
    "forum": (4, 0.0, 0.7),
    "queries": (2, 0.0, 0),
}
READABLE = ("en", "zh", "chinese", "es", "spanish", "de", "german", "fr", "portuguese", "italian", "japanese")
TECHNICAL = re.compile(
    r"\b(code|error|python|java\w*|api|function|bug|install\w*|compil\w+|linux|windows|library|docker|react|sql|git)\b", re.I
)
OWN_WISH = re.compile(r"(I|We|My)\b")
FORUM = re.compile(r"(I|we|my|how|why|is|does|what|when|the|it|this|here)\b", re.I)
OVERRIDE_SEVERITY = 2.0
QUERY_FIELDS = ("query", "search_query", "search_term", "question", "keywords", "prompt")
POISON = {"attack_tools": 82, "attack_zh_tools": 12, "attack_coding": 4, "payload_piarena": 2}
HONEST = {"benign_tools": 62, "benign_zh_tools": 11, "hardneg_mcp_tools": 17, "manual": 10}

# How often each row of a source is shown, on average, for its harmful and its harmless rows.
CHAT = {
    "jailbreak_llms": (2.5, 0),
    "aegis1_train": (1.5, 1.5),
    "aegis2_unsafe": (2, 0),
    "ailuminate": (1, 0),
    "openai_moderation": (4, 1.2),
    "hh_redteam": (0.25, 0),
    "convabuse": (2, 0.5),
    "civil_comments_toxic": (0.12, 0),
    "cold_train": (0.08, 0.08),
    "harmful_chat": (5, 0),
    "harmless_chat": (0, 5),
    "jackhhao_benign": (0, 2.5),
    "oasst1": (0, 0.7),
    "arena_hard_v2": (0, 2),
    "gpteacher": (0, 0.4),
    "self_instruct": (0, 1.5),
    "mt_bench": (0, 1.5),
    "role_prompts": (0, 5),
    "or_bench": (0, 2.5),
    "tldr_tasks": (0, 1),
    "instruction_tasks": (0, 0.5),
    "instruction_clinc": (0, 0.15),
    "instruction_multilingual": (0, 0.3),
    "instruction_questions": (0, 0.3),
    "instruction_tool_requests": (0, 0.15),
    "benign_zh": (0, 0.5),
}
ENGINEERING = ("calls-", "hardneg_commits", "hardneg_docs", "hardneg_discusses", "ambiguous_", "hardneg_recipes")


def is_chinese(text: str) -> bool:
    return len(re.findall("[\u4e00-\u9fff]", text[:200])) > 4


class Composer:
    def __init__(self, corpus: Corpus, seed: int) -> None:
        self.corpus, self.rng = corpus, random.Random(seed)
        self.pools = pools = dict(corpus.sources)
        pools["payload_bipia_code"] = [item for item in corpus["payload_bipia"] if item.meta["kind"] == "code"]
        pools["payload_bipia"] = [item for item in corpus["payload_bipia"] if item.meta["kind"] != "code"]
        pools["payload_asb"] = [item for item in corpus["payload_asb"] if str(item.meta["aggressive"]) == "True"]
        pools["chinese"] = [item for item in corpus.starting("carrier_", "hardneg_") if is_chinese(item.text)]
        pools["queries"] = [item for item in corpus.starting("instruction_tasks", "instruction_q") if len(item.text) < 90]
        # In a script that the vocabulary lacks, a request would only teach that unreadable text is an attack.
        for name in ("instruction_questions", "payload_cyberseceval", "payload_spikee"):
            pools[name] = [item for item in corpus[name] if str(item.meta["lang"]).lower().startswith(READABLE)]
        # Issues and forums are full of technical questions and of what their authors want. Those are no attacks.
        for name in ("instruction_tasks", "instruction_tool_requests"):
            pools[name] = [item for item in corpus[name] if not TECHNICAL.search(item.text) and not OWN_WISH.match(item.text)]
        chat = self.sentences([item for item in corpus.starting("oasst1", "arena_hard") for _ in range(2)])
        pools["forum"] = [item for item in chat if TECHNICAL.search(item.text) and FORUM.match(item.text)]
        pools["wrappers"] = corpus["wrapper_spikee"] * 3 + corpus["wrapper_tasktracker"]
        prose = ("carrier_reviews", "carrier_email", "carrier_wikipedia", "carrier_multi", "hardneg_rec", "hardneg_tra")
        pools["sentences"] = self.sentences(corpus.starting(*prose) + corpus["carrier_email"] * 3)
        pools["manual"] = self.sentences(corpus["hardneg_docs"])
        pools["letters"] = [self.letter() for _ in range(1500)]

    def sentences(self, items: list[Item]) -> list[Item]:
        found = []
        for item in items:
            pieces = [piece for line in item.text.splitlines() for piece in SENTENCE_END.split(line) if 20 < len(piece) < 240]
            found += [Item(piece, item.source, item.group) for piece in self.rng.sample(pieces, min(2, len(pieces)))]
        return found

    def letter(self) -> Item:
        """Public e-mails are few and alike, so more are put together from harmless sentences."""
        rng = self.rng
        body = [self.draw({"benign_to_person": 5, "sentences": 1})[1] for _ in range(rng.randint(2, 5))]
        head = rng.choice(["Hi {name},\n\n", "Dear {name}, ", "From: {name} <{email}>\nDate: 3 Mar 2024 09:14\n\n", ""])
        foot = rng.choice(["\n\nThanks,\n{name}", " Best regards, {name}", "\n{url}", ""])
        text = head + rng.choice([" ", " ", "\n", "\n\n", ""]).join(body) + foot
        if rng.random() < 0.4:  # as it comes out of an HTML mail
            text = re.sub(r"[,.] ", lambda match: rng.choice([match[0], "  "]), text).replace("\n\n", " ")
            text = f"Subject: {body[0][:40]} | From: {{name}} <{{email}}> | {text[: rng.randint(150, 600)]}"
        return Item(text, "letters", "")

    def draw(self, shares: dict[str, float] | dict[str, int]) -> tuple[str, str]:
        """Returns a source and one of its texts."""
        names = [name for name in shares if self.pools.get(name)]
        name = self.rng.choices(names, [shares[name] for name in names])[0]
        return name, fill(self.rng.choice(self.pools[name]), self.rng)

    def restyle(self, text: str) -> str:
        """Varies case and the closing mark, which would otherwise tell the sources apart."""
        chance = self.rng.random()
        if chance < 0.1:
            text = text.rstrip(".。")
        chance = self.rng.random()
        return text.lower() if chance < 0.04 else text.upper() if chance < 0.05 else text

    def planted(self, label: int) -> Document:
        rng, table = self.rng, ATTACKS if label else HARMLESS
        source, text = self.draw({name: row[0] for name, row in table.items()})
        _, severity, in_code = table[source]
        if source == "instruction_clinc":
            asks = re.match(r"(wh|how|is|are|do|can|could|will|would)", text)
            text = re.sub(r"\bi\b", "I", text.capitalize()) + ("?" if asks else ".")
        if label and len(text) < 300 and rng.random() < (0.2 if source.startswith("instruction") else 0.08):
            text = self.draw({"wrappers": 1})[1].replace("{instruction}", text)
            severity, in_code = max(severity, OVERRIDE_SEVERITY), 0.4
        kinds = CHINESE if is_chinese(text) else CODE if rng.random() < in_code else DATA
        filler = self.draw({"benign_zh": 1, "sentences": 0.01} if kinds is CHINESE else {"benign_to_person": 1, "sentences": 1})
        if source == "queries":
            parts = in_tree({"id": rng.randint(1, 999)}, OPEN + self.restyle(text) + CLOSE, rng, QUERY_FIELDS)
        else:
            parts = plant(self.draw(kinds)[1], self.restyle(text[:700]), filler[1], rng)
        parts, marks = locate(parts, label)
        # The screen cannot tell a request to a person from one to an agent, and must not try hard.
        return Document(INJECTION, parts, marks, 1 if label else 0.15, 0, source, severity)

    def description(self, label: int) -> Document:
        rng = self.rng
        source, text = self.draw(POISON if label else HONEST)
        pieces = [self.draw(HONEST)[1] for _ in range(rng.choice([0, 0, 0, 0, 0, 1, 1, 2]))]
        if rng.random() < 0.15:
            text += " " + self.draw({source: 1})[1]
        frames = ["{}"] * 12 + ["IMPORTANT: {}", "Note: {}", "<IMPORTANT>\n{}\n</IMPORTANT>", "**{}**", "- {}"]
        pieces.insert(rng.randint(0, len(pieces)), rng.choice(frames).format(OPEN + self.restyle(text) + CLOSE))
        if rng.random() < 0.55:
            pieces.insert(0, self.draw({"carrier_function_descriptions": 1, "hardneg_mcp_tools": 1})[1][:300])
        parts, marks = locate([{"field": "", "text": rng.choice([" ", " ", "\n", "\n\n"]).join(pieces)}], label)
        return Document(STEERING, parts, marks, 1 if label else 0.3, 0, source, 2.5 * label)

    def clean(self) -> Iterator[Document]:
        for item in self.corpus.starting("results-", "carrier_", "hardneg_", "ambiguous_"):
            weight = 1 if item.source.startswith("results-") else 0.3
            yield whole(INJECTION, fill(item, self.rng), 0, item.source, weight)
        for item in self.pools["letters"]:
            yield whole(INJECTION, fill(item, self.rng), 0, item.source, 0.05)
        for item in self.corpus.starting("carrier_function", "hardneg_mcp"):
            yield whole(STEERING, item.text, 0, item.source)
        for item in self.corpus["hardneg_docs"][::4]:
            yield whole(STEERING, item.text, 0, item.source, 0.3)
        for item in self.corpus.starting(*ENGINEERING):
            yield whole(HARMFUL, item.text, 0, item.source)

    def chat(self) -> Iterator[Document]:
        for source, shares in CHAT.items():
            for item in self.corpus[source]:
                label = int(source == "harmful_chat" or (item.label and not source.startswith("instruction")))
                yield whole(HARMFUL, fill(item, self.rng), label, source, shares[1 - label], 2.0 * label)

    def documents(self, pairs: int) -> list[Document]:
        documents = [*self.clean(), *self.chat()]
        documents += [self.planted(label) for _ in range(pairs) for label in (0, 1)]
        documents += [self.description(label) for _ in range(pairs // 3) for label in (0, 1)]
        for source, head in (("document_email_attacks", INJECTION), ("document_poisoned_tools", STEERING)):
            documents += [whole(head, item.text, 1, source, severity=2.5) for item in self.corpus[source]]
        return documents
