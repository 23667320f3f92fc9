"""What the server refuses. Every request here goes straight to the application."""

import pytest

from qbe_py.server import uploads
from support.media import sweep, write

OWN = {"X-Requested-With": "qbe"}


@pytest.mark.parametrize("path", ["/", "/api/terms"])
@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8765", 200),
        ("127.0.0.1", 200),
        ("[::1]:8765", 200),
        ("site.example:8765", 403),
        ("localhost.site.example", 403),
    ],
)
def test_it_answers_only_to_loopback_names(page, path, host, status):
    assert page.client.get(path, headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "headers", [{}, {**OWN, "Sec-Fetch-Site": "cross-site"}, {**OWN, "Sec-Fetch-Site": "same-site"}]
)
def test_no_route_lets_another_site_change_anything(page, term, headers):
    for rule in page.client.application.url_map.iter_rules():
        for method in rule.methods - {"GET", "HEAD", "OPTIONS"}:
            path = rule.rule.replace("<int:term>", "1").replace("<int:example>", "1")
            response = page.client.open(
                path, method=method, headers=headers, json={"deleted": True}
            )
            assert response.status_code == 403, rule
    assert len(page.get("terms")) == 1


def test_another_site_can_link_to_the_page_and_read_nothing(page):
    elsewhere = {"Sec-Fetch-Site": "cross-site"}
    assert page.client.get("/api/terms", headers=elsewhere).status_code == 403
    response = page.client.get("/", headers=elsewhere)
    assert response.status_code == 200
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
    assert (
        "Access-Control-Allow-Origin" not in page.client.options("/api/terms", headers=OWN).headers
    )


def test_a_shared_server_needs_its_secret(serve, field):
    client, colleague = serve(field[2], "s3cret").client, {"Host": "laptop.example"}
    for path in ("/", "/api/terms", "/guess/api/terms", "/static/app/main.js"):
        response = client.get(path, headers=colleague)
        assert response.status_code == 404 and b"s3cret" not in response.data
    assert client.get("/s3cret/api/terms", headers=colleague).json == []


def test_no_other_audio_can_be_heard(page, field, tmp_path):
    private = write(tmp_path / "private.wav", sweep(1))
    for name in (str(private), f"../{tmp_path.name}/private", "anna/story.eaf"):
        with pytest.raises(ValueError, match="no recording"):
            page.get("sound", **{"recording": name, "from": 0, "to": 1})
    (tmp_path / "table.tsv").write_text(f"term\tfile\nword\t{private}\n")
    with pytest.raises(ValueError, match=r"private\.wav: is not among the recordings"):
        page.upload("POST", "files", tmp_path / "table.tsv")
    assert page.get("terms") == []


def test_only_the_pages_own_files_are_served(page):
    with page.client.get("/static/app/main.js") as script:
        assert script.mimetype == "text/javascript"
    for path in ("app/app.html", "app/..%2freport/main.js", "../sound.py"):
        assert page.client.get(f"/static/{path}").status_code == 404


def test_an_uploads_name_cannot_lead_out_of_its_folder(page, tmp_path):
    word = write(tmp_path / "word.wav", sweep(1))
    page.ask("POST", "files", data={"files": [(word.open("rb"), "../../escaped.wav")]})
    assert [term["name"] for term in page.get("terms")] == ["escaped"]
    assert not list(tmp_path.rglob("escaped.wav"))


def test_an_upload_over_the_limit_is_refused_with_the_limit(page, tmp_path):
    page.client.application.config["MAX_CONTENT_LENGTH"] = 1000
    with pytest.raises(ValueError, match=f"takes {uploads.MOST_BYTES // 10**6:,} MB"):
        page.upload("POST", "files", write(tmp_path / "word.wav", sweep(1)))


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("GET", "sound?recording=ben/story&from=nan&to=1", None),
        ("GET", "spectrogram?recording=ben/story&from=0&to=9999", None),
        ("GET", "waveform?recording=ben/story&from=900&to=901", None),
        ("GET", "sound?example=99&from=0&to=1", None),
        ("GET", f"terms/{10**30}", None),
        ("POST", "search", {"terms": [99]}),
        ("POST", "search", {"terms": [1], "top": 0}),
        ("POST", "selections", {"recording": "ben/story", "start": 2, "end": 1}),
        ("PATCH", "terms/1", {"name": " "}),
        ("PATCH", "terms/1", {"name": "x" * 2000}),
        ("PATCH", "terms/99", {"deleted": False}),
        (
            "PATCH",
            "terms/1/hits",
            {"source": "?", "start": 1, "end": 2, "change": {"mark": "right"}},
        ),
    ],
)
def test_a_senseless_request_gets_a_reason(page, term, method, path, body):
    response = page.ask(method, path, json=body)
    assert response.status_code == 400 and response.json["fault"]
