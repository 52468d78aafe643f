from tests.support.shop import ABOUT_DELIVERY, ABOUT_RETURNS, DELIVERY, RETURNS


def test_ingest_takes_a_folder_and_names_each_failure(server, admin, tmp_path):
    (tmp_path / "deep").mkdir()
    for name, text in {
        "returns.md": RETURNS,
        "deep/配送 说明.md": DELIVERY,
        "broken.pdf": "not a PDF",
        "logo.psd": "x",
        ".hidden.md": "x",
        "~$lock.docx": "x",
    }.items():
        (tmp_path / name).write_text(text)
    base = admin.new_base(name="Policies")

    result = server.command("ingest", tmp_path, "missing.md", "--tenant", admin.tenant, "--kb", "Policies")

    assert result.returncode == 1
    assert "2 indexed (5 segments), 2 failed, 1 skipped" in result.stdout
    assert f"failed: {tmp_path}/broken.pdf: The file is damaged" in result.stderr
    assert "failed: missing.md: No such file" in result.stderr
    assert "100%" in result.stderr
    indexed = admin.read("/admin/kb/documents", kbId=base, status="completed")["items"]
    assert {document["name"] for document in indexed} == {"returns.md", "配送 说明.md"}


def test_ingesting_a_changed_file_replaces_it_but_not_its_namesake(server, admin, tmp_path):
    for folder, text in (("a", "The return period is 7 days."), ("b", "The shop opens at nine.")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "policy.md").write_text(text)
    server.command("ingest", tmp_path, "--tenant", admin.tenant)
    (tmp_path / "a/policy.md").write_text("Send it back within a month.")

    assert server.command("ingest", tmp_path, "--tenant", admin.tenant).returncode == 0

    held = {admin.segments(document["id"])[0]["content"] for document in admin.read("/admin/kb/documents")["items"]}
    assert held == {"Send it back within a month.", "The shop opens at nine."}


def test_ask_shows_the_reply_and_its_sources(generating, shop, model):
    model.script = ["Thirty \x1b[2J", "days [1]"]

    result = generating.command("ask", ABOUT_RETURNS, "--url", generating.url, "--key", shop.key)

    assert result.returncode == 0
    assert result.stdout.startswith("Thirty [2Jdays [1]\n\n[1] returns.md > Returns > Return period")


def test_ask_reports_what_went_wrong(generating, shop, model):
    model.status = 500
    generating.new_tenant()
    for arguments, said in [
        (["--tenant", shop.tenant], "chat model answered HTTP 500"),
        ([], "Name one with --tenant"),
        (["--key", "wrong"], "key is unknown"),
        (["--url", generating.url], "give --key"),
    ]:
        result = generating.command("ask", ABOUT_RETURNS, *arguments)
        assert result.returncode != 0
        assert said in result.stderr


def test_the_commands_need_no_running_server(own_server):
    machine = own_server()
    (machine.folder / "配送.md").write_text(DELIVERY)

    assert machine.command("ingest", "配送.md").returncode == 0
    assert "满99元包邮" in machine.command("ask", ABOUT_DELIVERY).stdout
    assert not (machine.folder / "data/postgres/data/postmaster.pid").exists()
