"""python -m tests.benchmarks.speed SET_FOLDER EMBEDDING_MODEL [--segments N]

Times indexing, search and streamed turns through HTTP, on a question set in the layout that `casewright eval` reads.
"""

import argparse
import asyncio
import multiprocessing
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles

import aiohttp
import psutil

from domain.knowledge.sentences import sentences_of
from infrastructure.evaluation.sets import sets_in
from tests.support.scripted_model import ScriptedModel
from tests.support.server import Server
from tests.support.waiting import eventually

STREAMS, TOKENS = 100, 200


def serve_model(address):
    model = ScriptedModel()
    model.script = ["qz# ", 0.01] * TOKENS
    address.put(model.url)
    time.sleep(3600)


@contextmanager
def cpu_of(server):
    """Yields a list, which then gets the CPU seconds of the server and its database."""

    def total():
        parent = psutil.Process(server.process.pid)
        return sum(sum(process.cpu_times()[:4]) for process in (parent, *parent.children(recursive=True)))

    before, spent = total(), []
    yield spent
    spent.append(total() - before)


def spread(seconds):
    return f"p50 {median(seconds) * 1000:.1f} ms, p95 {quantiles(seconds, n=20)[-1] * 1000:.1f} ms"


def index(admin, label, files):
    base, began = admin.new_base(), time.perf_counter()

    def wait_for(done):
        while not done(found := admin.read(f"/admin/kb/knowledge-bases/{base}")):
            time.sleep(0.1)
        return found, time.perf_counter() - began

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda file: admin.upload(*file, base).raise_for_status(), files))
    _, keywords = wait_for(lambda _: all(d["segmentCount"] for d in admin.read("/admin/kb/documents")["items"]))
    found, everything = wait_for(lambda found: found["indexStatus"]["completed"] == found["documentCount"])
    segments = found["segmentCount"]
    print(f"{label}: {segments} segments; {segments / keywords:.0f}/s by keyword, {segments / everything:.0f}/s in all")


def search(admin, label, questions):
    seconds = []
    for question in questions[:300]:
        began = time.perf_counter()
        admin.lab(question.text, generate=False)
        seconds.append(time.perf_counter() - began)
    print(f"{label}: first {seconds[0] * 1000:.0f} ms, then {spread(seconds[1:])}")


async def turns(admin, questions):
    firsts, waiting = [], iter(questions)

    async def stream(http, number):
        await asyncio.sleep(number * 2 / STREAMS)  # spread over the length of one reply
        for question in waiting:
            began = time.perf_counter()
            async with http.post(f"{admin.url}/ai/chat?stream=true", json=admin.body(question)) as response:
                await response.content.readline()
                firsts.append(time.perf_counter() - began)
                assert (await response.read()).count(b"qz#") == 2 * TOKENS

    async with aiohttp.ClientSession(headers=admin.headers(), connector=aiohttp.TCPConnector(limit=0)) as http:
        await asyncio.gather(*(stream(http, number) for number in range(STREAMS)))
    return firsts


def run(server, questions, segments):
    admin, passages = server.new_tenant(), questions.passages
    index(server.new_tenant(), "One file", [("all.md", "".join(f"# {p.title}\n{p.text}\n" for p in passages))])
    index(admin, f"{len(passages)} files", [(f"{n}.txt", passage.whole) for n, passage in enumerate(passages)])
    search(admin, "Search", questions.questions)

    answered = [q.text for q in questions.questions if admin.lab(q.text, generate=False)["confidence"] > 0.3]
    with cpu_of(server) as cpu:
        firsts = asyncio.run(turns(admin, answered))
    memory = psutil.Process(server.process.pid).memory_info().rss / 2**20
    print(f"{len(firsts)} turns, {STREAMS} at once: {cpu[0] / len(firsts) * 1000:.1f} ms CPU each;", end=" ")
    print(f"first delta {spread(firsts)}; {memory:.0f} MB")

    if segments:
        # Few distinct sentences in each stretch, so that embedding them takes minutes and not hours.
        seeded, sentences = (
            random.Random(1),
            [s.strip() for p in passages for s in sentences_of(p.text) if len(s) < 140],
        )
        stretches = (seeded.sample(sentences, 24) for _ in range(segments // 64))
        texts = ["# ·\n" + " ".join(seeded.sample(some, 3)) + "\n" for some in stretches for _ in range(64)]
        index(
            admin, "Recombined", [(f"{at}.md", "".join(texts[at : at + 12800])) for at in range(0, len(texts), 12800)]
        )
        search(admin, f"Search in {segments} segments", questions.questions[300:])
        print(f"Memory: {psutil.Process(server.process.pid).memory_info().rss / 2**20:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("embedding_model")
    parser.add_argument("--segments", type=int, default=0, help="also search a knowledge base of this size")
    given, address = parser.parse_args(), multiprocessing.Queue()
    multiprocessing.Process(target=serve_model, args=(address,), daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        settings = {"embedding_model": given.embedding_model, "llm_base_url": address.get(), "llm_model": "scripted"}
        server = Server(Path(folder), **settings).start()
        try:
            eventually(lambda: server.root.read("/ai/health")["status"] == "ok")
            run(server, sets_in(given.folder)[0], given.segments)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
