import os
import subprocess
import sys

import pytest

PARSER = """
from domain.knowledge.reading import Block, Reading

def read(content):
    return Reading((Block(f" {len(content)} bytes of speech\\0"),))
"""
USE = """
import sys
from infrastructure.parsing.formats import FORMATS, read

print(FORMATS[-2:], "transcriber" in sys.modules)
print([block.text for name in ("call.MP3", "demo.mp4") for block in read(name, b"abc").blocks])
"""


@pytest.mark.ac(89)
def test_an_installed_package_adds_audio_and_video(tmp_path):
    (tmp_path / "transcriber.py").write_text(PARSER)
    record = tmp_path / "transcriber-1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: transcriber\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[casewright.parsers]\nmp3 = transcriber:read\nMP4 = transcriber:read\n")
    printed = subprocess.check_output([sys.executable, "-c", USE], env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert printed.decode().splitlines() == ["('mp3', 'mp4') False", str(["3 bytes of speech"] * 2)]
