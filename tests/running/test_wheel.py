import subprocess
import sys
from pathlib import Path

from tests.parsing.samples import pdf

ROOT = Path(__file__).parents[2]


def uv(*arguments):
    subprocess.run([Path(sys.executable).with_name("uv"), "--quiet", *arguments], check=True)


def test_the_wheel_runs_the_main_job_outside_the_checkout(own_server, tmp_path):
    uv("build", ROOT, "--out-dir", tmp_path / "dist")
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    [wheel] = (tmp_path / "dist").glob("*.whl")
    uv("pip", "install", "--python", tmp_path / "venv", "--constraints", ROOT / ".ci/pins.txt", wheel)
    server = own_server("--demo", program=tmp_path / "venv/bin/casewright").start()
    demo, other = server.root.naming("demo"), server.new_tenant()

    demo.index("年报.pdf", pdf("# 年度报告", "本年度共售出龙井茶一万两千斤，比上一年增加两成。"))
    demo.ask("本年度售出了多少龙井茶？", "same")
    server.stop()
    demo, other = demo.at(server.start()), other.at(server)

    *deltas, (_, answer) = demo.events("本年度售出了多少龙井茶？", "same")
    assert "一万两千斤" in "".join(data["delta"] for _, data in deltas)
    assert [(source["source"], source["page"]) for source in answer["sources"]] == [("年报.pdf", 1)]
    assert demo.ask("明天北京会下雨吗？", "same")["shouldTransfer"] is True
    assert other.ask("本年度售出了多少龙井茶？", "same")["sources"] == []
    assert (len(demo.transcript("same")), len(other.transcript("same"))) == (6, 2)
