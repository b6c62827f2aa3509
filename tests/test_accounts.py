"""Signing in, and who may reach what."""

import re
import subprocess
import time

import pytest
from helpers import (
    PASSWORD,
    WEBSOCKET,
    Server,
    cards,
    decision,
    frame,
    make_account,
    make_project,
    send,
    sentences,
    token_of,
)
from starlette.routing import Mount

from affectory import AffectoryError
from affectory.pages.web.routes import ROUTES
from affectory.storage.files.frames import as_frame, frame_table
from affectory.workflows import access, accounts
from affectory.workflows.address import Address
from affectory.workflows.ingest import ImportOptions, import_table
from affectory.workflows.projects import open_database

# A route that is not named here must be closed to these people.
OPEN = {"/sign-in", "/join/{token}"}
FOR_ANY_ACCOUNT = {"/api/session", "/account"}
FOR_ANNOTATORS = {
    f"/api/projects/{{uid}}/{own}" for own in ("decisions", "review/cards", "review/opening", "review/standing")
}


def who(token):
    user = access.identify(open_database(), token, shared=False)
    return user and user.name


def form(name, password=PASSWORD):
    return [("name", name), ("password", password)]


def test_every_route_is_closed_to_strangers_annotators_and_other_projects_members():
    project, other = make_project(["A secret text"]), make_project(["Elsewhere"], "other")
    lead = make_account("lead")
    people = [
        (None, OPEN),
        ("made-up", OPEN),
        (make_account("other lead", other, "lead"), OPEN | FOR_ANY_ACCOUNT),
        (make_account("ann", project), OPEN | FOR_ANY_ACCOUNT | FOR_ANNOTATORS),
    ]
    routes = [own for own in ROUTES if not own.path.startswith("/widgets/")]
    assert not any(isinstance(own, Mount) for own in routes)
    with Server() as server:
        for route in routes:
            path, body = route.path.format(uid=project.uid, token="x"), None if "GET" in route.methods else {}
            for session, allowed in people:
                answer = server.request(path, body=body, session=session)
                refused = answer.status in (401, 403, 404) or answer.headers["Location"] == "/sign-in"
                assert refused == (route.path not in allowed), (route.path, allowed)
            assert server.request(path, body=body, session=lead).status < 400 or "{token}" in route.path
        for path in ("/", "/export", "/media/x", "/static/x", "/_stcore/host-config", "/_stcore/metrics", "/unknown"):
            assert server.request(path).status in (303, 401)
        assert server.request("/_stcore/stream", WEBSOCKET).status == 403
        assert server.request("/_stcore/stream", WEBSOCKET, session=lead).status == 101
        assert b"Only a lead" in server.request("/_stcore/upload_file/a/b", session=people[-1][0], method="PUT").body
        assert server.request(f"/api/projects/{project.uid}/decisions", body={"user": 99}, session=lead).status == 409


def test_a_public_url_requires_accounts_and_its_set_up_link_works_once(cli):
    project = make_project(sentences(1))
    send(project, decision(cards(project)[0]))
    server, public = Server("--public-url", "https://Ratings.example:443/"), "https://ratings.example"
    try:
        server.start(stderr=subprocess.PIPE, text=True)
        link = next(found[0] for line in server.process.stderr if (found := re.search(r"\S+/join/\S+", line)))
        path, proxied = link.removeprefix(public), {"Host": "ratings.example", "Origin": public}
        assert server.request("/").headers["Location"] == "/sign-in"
        assert server.request("/sign-in", {"Host": "other.example"}).status == 403
        assert server.request(path, {"Origin": "https://other.example"}, form("Eve")).status == 403
        assert b"at least 10" in server.request(path, proxied, form("Maria", "short")).body
        cookie = server.request(path, proxied, form("Maria")).headers["Set-Cookie"]
        assert all(flag in cookie for flag in ("HttpOnly", "Secure", "SameSite=lax"))
        assert b"has been used" in server.request(path, proxied, form("Eve")).body
        # As through a proxy that replaces the Host.
        assert server.request("/_stcore/stream", WEBSOCKET | {"Origin": public, "Cookie": cookie}).status == 101
    finally:
        server.kill()
        server.process.stderr.close()
    assert frame(layout="ratings")["annotator"].tolist() == ["Maria"]
    assert cli("users", "invite", "--project", "study").stdout.startswith(f"{public}/join/")


def test_any_address_but_loopback_is_shared_and_answers_only_to_this_machines_names(database):
    assert [Address(host).is_shared for host in ("127.0.0.1", "::1", "0.0.0.0", "192.0.2.7")] == [
        False,
        False,
        True,
        True,
    ]
    assert [Address("0.0.0.0").answers_to(host) for host in ("192.0.2.7", "other.example")] == [True, False]
    assert access.identify(database, None, shared=True) is None


def test_wrong_attempts_are_limited_and_do_not_lock_out_another_address(database):
    make_account("limited")
    with Server() as server:
        statuses = [server.request("/sign-in", body=form("limited", "a wrong guess")).status for _ in range(6)]
        assert [*statuses, server.request("/sign-in", body=form("limited")).status] == [400] * 5 + [429] * 2
    for _ in range(6):
        with pytest.raises(AffectoryError):
            accounts.sign_in(database, "limited", "a wrong guess", "one address")
    assert who(accounts.sign_in(database, "limited", PASSWORD, "another address")) == "limited"


def test_neither_passwords_nor_tokens_are_stored(database, home):
    secrets = [make_account("lead"), accounts.reset_token(database, "lead"), PASSWORD]
    stored = b"".join(path.read_bytes() for path in home.glob("affectory.*"))
    assert b"$argon2id$" in stored
    assert not any(own.encode() in stored for own in secrets)


def test_sessions_expire_and_can_be_revoked(cli, database, monkeypatch):
    project, lead = make_project(sentences(1), prelabel=False), make_account("lead")
    first = make_account("ann", project)
    cli("users", "sign-out", "ann")
    second = accounts.sign_in(database, "ann", PASSWORD, "here")
    assert (who(first), who(second), who(None)) == (None, "ann", None)
    third = accounts.accept(database, token_of(cli("users", "reset", "ann").stdout), "lead", "another password", "here")
    assert (who(second), who(third), who(lead)) == (None, "ann", "lead")
    assert "annotator of study" in cli("users").stdout
    cli("users", "remove", "ann")
    assert who(third) is None
    assert "cannot be removed" in cli.refusal("users", "remove", "lead")
    later = time.time() + accounts.SESSION_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert who(lead) is None


def test_an_invitation_cannot_take_over_an_account_or_someones_ratings(database):
    project = make_project(as_frame(["One"]).assign(valence=3, annotator="Imported"), ratings=True, prelabel=False)
    make_account("owner")
    open_link, named_link = (accounts.invite(database, project, "annotator", name) for name in (None, "owner"))
    for token, name, cause in [
        (open_link, "Imported", "taken"),
        (open_link, "owner", "another password"),
        (named_link, "", "another password"),
    ]:
        with pytest.raises(AffectoryError, match=cause):
            accounts.accept(database, token, name, "a new password", "there")
    claim = accounts.invite(database, project, "annotator", "Imported")
    assert who(accounts.accept(database, claim, "", PASSWORD, "there")) == "Imported"


def test_a_lead_adds_only_to_projects_that_they_lead_and_their_links_go_with_their_role(cli, database):
    theirs = make_project(["One"], "theirs", prelabel=False)
    make_project(["Two"], "foreign", prelabel=False)
    make_account("owner")
    lead = access.identify(database, make_account("second", theirs, "lead"), shared=True)
    options = ImportOptions(prelabel=False)
    with pytest.raises(AffectoryError, match="do not lead"):
        import_table(database, "foreign", frame_table(as_frame(["Three"])), options, by=lead)
    import_table(database, "new", frame_table(as_frame(["Three"])), options, by=lead)
    link = accounts.invite(database, theirs, "lead", None, lead)
    cli("users", "role", "second", "none", "--project", "theirs")
    assert [(own.project.name, own.role) for own in access.memberships(database, lead)] == [("new", "lead")]
    with pytest.raises(AffectoryError, match="has been used"):
        accounts.invitation_for(database, link)


def test_a_whole_backup_brings_the_accounts_to_a_new_machine_and_a_projects_backup_holds_none(
    cli, monkeypatch, tmp_path
):
    project = make_project(sentences(1), prelabel=False)
    session = make_account("lead")
    make_account("ann", project)
    send(project, decision(cards(project, "ann")[0], vad=(5, 5, 5)), user="ann")
    cli("backup", "-o", "all.zip")
    cli("backup", "-o", "one.zip", "--project", "study")
    monkeypatch.setenv("AFFECTORY_HOME", str(tmp_path / "second"))
    cli("restore", "one.zip")
    assert cli("users").stdout == ""
    monkeypatch.setenv("AFFECTORY_HOME", str(tmp_path / "third"))
    cli("restore", "all.zip")
    assert "annotator of study" in cli("users").stdout
    assert (who(session), who(accounts.sign_in(open_database(), "ann", PASSWORD, "here"))) == (None, "ann")
