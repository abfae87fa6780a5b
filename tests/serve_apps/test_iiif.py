"""IIIF from the service."""

import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest import mock

import httpx
import pymupdf
import pytest
from PIL import Image

from cluster.errors import UsageError
from cluster.settings import load_settings
from pipelines.exports.iiif.drawing import ImageCache
from tests.backends import serving
from tests.corpora import add_document, open_writer, read_page
from tests.iiif import box_of, check_schema
from tests.reviewing import ReviewBackend, add_file
from tests.scans import ink_box

SECRET = "keeper-0123456789abcdef"
KEYS, KEY = f"keeper {SECRET} write+restricted *", {"Authorization": f"Bearer {SECRET}"}
LIBRARY = "https://library.example"
TOP = "/v1/corpora/lights/iiif"
LINES = (
    "The keeper went down at dawn to look at the damage to the har-",
    "bour, and then he climbed the tower again and rang the great fog",
    "bell until <b>noon</b> when the wind fell and the boats came home.",
)
INK = (1100, 200, 1500, 500)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "lights"


@pytest.fixture
def log(folder, tmp_path):
    """The folder of a PDF whose pages are labelled i and ii."""
    with pymupdf.open() as pdf:
        for _ in range(2):
            pdf.new_page().insert_text((72, 100), "\n".join(LINES), fontsize=12)
        pdf.set_page_labels([{"startpage": 0, "style": "r", "firstpagenum": 1}])
        pdf.save(tmp_path / "log.pdf")
    with open_writer(folder) as writer:
        return f"{TOP}/{add_file(writer, tmp_path / 'log.pdf')}"


@pytest.fixture
def chart(folder, tmp_path):
    """The folder of the page of an image that has not been read."""
    image = Image.new("L", (2500, 1500), 255)
    image.paste(0, INK)
    image.save(tmp_path / "chart.png")
    with open_writer(folder) as writer:
        return f"{TOP}/{add_file(writer, tmp_path / 'chart.png', survey=False)}/pages/1"


@contextmanager
def client(folder, keys="", **iiif):
    with serving(ReviewBackend(folder, serve={"iiif": iiif}), keys) as url, httpx.Client(base_url=url) as http:
        http.timeout = 60
        yield http


def image_of(reply):
    assert reply.status_code == 200, reply.text
    return Image.open(io.BytesIO(reply.content))


def test_a_collection_leads_to_manifests_and_on_to_images_and_text(folder, log, chart):
    with client(folder) as http:
        collection = http.get(f"{TOP}/collection.json").json()
        unread, manifest = (http.get(one["id"]).json() for one in collection["items"])
        assert [canvas["label"] for canvas in manifest["items"]] == [{"none": ["i"]}, {"none": ["ii"]}]
        canvas = manifest["items"][1]
        body, text = canvas["items"][0]["items"][0]["body"], http.get(canvas["annotations"][0]["id"]).json()
        info = http.get(body["service"][0]["id"], follow_redirects=True).json()
        image, thumbnail = image_of(http.get(body["id"])), canvas["thumbnail"][0]
        assert image.size == (canvas["width"], canvas["height"]) == (info["width"], info["height"])
        assert image_of(http.get(thumbnail["id"])).size == (thumbnail["width"], thumbnail["height"])
        assert text["items"][0]["body"]["value"] == LINES[0]
        assert box_of(text["items"][0]["target"], canvas)[:2] == pytest.approx(ink_box(image)[:2], abs=0.01)
        assert 'SUBS_CONTENT="harbour,"' in http.get(canvas["seeAlso"][0]["id"]).text
        assert unread["items"][0]["summary"] == {"en": ["Page 1 has not been read yet."]}
    for resource in (collection, manifest, unread, text):
        check_schema(resource)


def test_a_large_collection_comes_in_parts(folder):
    with open_writer(folder) as writer:
        for number in range(501):
            add_document(writer, f"{number}.pdf", 1)
    with client(folder) as http:
        first, second = (http.get(part["id"]).json() for part in http.get(f"{TOP}/collection.json").json()["items"])
        assert (len(first["items"]), [one["label"] for one in second["items"]]) == (500, [{"none": ["500.pdf"]}])
        assert [http.get(f"{TOP}/collection-{part}.json").status_code for part in (0, 3)] == [404, 404]


@pytest.mark.parametrize(("query", "text"), [("harbour", "harbour"), ('"fog bell"', "fog bell")])
def test_a_hit_that_runs_over_two_lines_has_a_box_on_each(folder, log, query, text):
    with client(folder) as http:
        manifest = http.get(f"{log}/manifest.json").json()
        old, new = manifest["service"]
        first = http.get(old["@id"], params={"q": query, "user": "ann"}).json()
        second = http.get(new["id"], params={"q": query}).json()
    targets = {one["@id"]: one["on"] for one in first["resources"]}
    assert targets == {one["id"]: one["target"] for one in second["items"]} and len(targets) == 4
    for hit, canvas in zip(first["hits"], manifest["items"], strict=True):
        upper, lower = (box_of(targets[url], canvas) for url in hit["annotations"])
        assert hit["match"] == text and hit["before"].endswith(("to the ", "the great "))
        assert upper[0] > 0.6 and lower[0] == pytest.approx(72 / 595, abs=0.005) and lower[1] > upper[1]
    assert second["annotations"][0]["items"][0]["target"][0]["selector"][0]["exact"] == text
    assert first["within"]["ignored"] == ["user"] and "<b>" not in str(first) + str(second)


def test_hits_come_fifty_pages_at_a_time(folder):
    with open_writer(folder) as writer:
        doc_id = add_document(writer, "log.pdf", 51)
        for page in range(1, 52):
            read_page(writer, doc_id, page, "The fog bell")
    with client(folder) as http:
        old, new = (http.get(f"{TOP}/{doc_id}/search/{version}?q=bell").json() for version in (1, 2))
        rest = http.get(old["next"]).json()
        assert len(old["hits"]) == 50 and "next" not in rest and "/pages/51/" in rest["resources"][0]["on"]
        assert len(http.get(new["next"]["id"]).json()["items"]) == 1
        assert http.get(f"{TOP}/{doc_id}/search/1?q=walrus").json()["resources"] == []
        assert "give the words" in http.get(f"{TOP}/{doc_id}/search/1").text


def test_regions_and_sizes(folder, chart):
    with client(folder) as http:
        assert http.get(f"{chart}/info.json").json()["width"] == 2500
        part = image_of(http.get(f"{chart}/1000,100,1000,500/200,/0/default.jpg"))
        assert part.size == (200, 100) and ink_box(part) == pytest.approx((0.1, 0.2, 0.5, 0.8), abs=0.015)
        sizes = {"square/max": (1500, 1500), "full/,150": (250, 150), "full/!100,9000": (100, 60)}
        sizes |= {"full/30,70": (30, 70), "2400,1400,500,500/max": (100, 100)}
        assert {path: image_of(http.get(f"{chart}/{path}/0/default.jpg")).size for path in sizes} == sizes
        for path in ("2500,0,9,9/max/0", "pct:1,1,9,9/max/0", "full/2501,/0", "full/0,/0", "full/,/0", "full/max/90"):
            assert http.get(f"{chart}/{path}/default.jpg").status_code == 400, path


def test_the_tiles_of_a_level_are_drawn_once(folder, chart):
    tiles = ["0,0,1024,1024/1024,1024", "1024,0,1024,1024/1024,1024", "2048,1024,452,476/452,476"]
    spy = mock.patch.object(ReviewBackend, "isolated", autospec=True, side_effect=ReviewBackend.isolated)
    with spy as isolated, client(folder) as http, ThreadPoolExecutor() as pool:
        images = list(pool.map(lambda tile: image_of(http.get(f"{chart}/{tile}/0/default.jpg")), tiles))
    assert [edge * 1024 for edge in ink_box(images[1])] == pytest.approx([76, 200, 476, 500], abs=1)
    assert [call.args[1].__name__ for call in isolated.call_args_list].count("draw") == 1


def test_the_cache_drops_what_was_asked_for_longest_ago():
    cache, made = ImageCache(10), []
    for key in "abacab":
        cache.get(key, lambda key=key: made.append(key) or [b"four"])
    assert made == ["a", "b", "c", "b"]


def test_ids_follow_the_host_or_the_setting(folder, log):
    with client(folder, KEYS, public="lights") as http:
        manifest = http.get(f"{log}/manifest.json", headers={"Host": "pecia.example"}).json()
        assert manifest["id"] == f"http://pecia.example{log}/manifest.json"
    with client(folder, url=f"{LIBRARY}/pecia/") as http:
        for path in ("manifest.json", "search/1?q=bell", "pages/1/info.json", "pages/1/text.json"):
            text = http.get(f"{log}/{path}").text
            assert f"{LIBRARY}/pecia{log}/" in text and "127.0.0.1" not in text


def test_a_restricted_document_is_shown_to_no_key_even_from_the_cache(folder, log):
    paths = ["manifest.json", "search/1?q=bell", "search/2?q=bell", "pages/1"]
    paths += [f"pages/1/{one}" for one in ("info.json", "text.json", "alto.xml", "thumbnail.jpg")]
    with client(folder, KEYS) as http:
        assert all(http.get(f"{log}/{path}", headers=KEY).status_code < 400 for path in paths)
        assert http.post("/v1/corpora/lights/restrict", json={"docs": ["log.pdf"]}, headers=KEY).status_code == 200
        for path in paths:
            reply, absent = (http.get(f"{top}/{path}", headers=KEY) for top in (log, f"{TOP}/absent"))
            assert (reply.status_code, reply.text) == (404, absent.text), path
        assert http.get(f"{TOP}/collection.json", headers=KEY).json()["items"] == []


def seen_from(http, origin, path, headers=(), by="Origin"):
    reply = http.get(path, headers={by: origin, "Sec-Fetch-Site": "cross-site", **dict(headers)})
    return reply.status_code, reply.headers.get("Access-Control-Allow-Origin")


def test_only_a_named_site_reads_and_only_iiif(folder, log):
    manifest = f"{log}/manifest.json"
    with client(folder, KEYS, public="lights") as http:
        assert seen_from(http, LIBRARY, manifest) == (403, None)
    with client(folder, KEYS, public="lights", origins=["https://Library.example:443/"]) as http:
        assert seen_from(http, LIBRARY, manifest) == (200, LIBRARY)
        assert seen_from(http, f"{LIBRARY}/viewer", f"{log}/pages/1/thumbnail.jpg", by="Referer") == (200, LIBRARY)
        assert seen_from(http, f"{LIBRARY}.example", manifest) == (403, None)
        assert seen_from(http, LIBRARY, "/v1/corpora/lights/documents", KEY) == (403, None)
        assert http.get("/v1/corpora/lights/documents").status_code == 401
        preflight = http.options(manifest, headers={"Origin": LIBRARY})
        assert (preflight.status_code, preflight.headers["Access-Control-Allow-Methods"]) == (204, "GET")


def test_another_site_needs_a_key_for_a_corpus_that_is_not_public(folder, log):
    manifest = f"{log}/manifest.json"
    with client(folder, origins="*") as http:
        assert seen_from(http, LIBRARY, manifest) == seen_from(http, LIBRARY, manifest, KEY) == (401, "*")
    with client(folder, KEYS, origins="*", public="other") as http:
        http.post("/v1/session", headers=KEY)
        assert http.get(manifest).status_code == 200
        assert seen_from(http, LIBRARY, manifest) == (401, "*")
        assert seen_from(http, LIBRARY, manifest, KEY) == (200, "*")


@pytest.mark.parametrize("iiif", [{"origins": ["library.example"]}, {"origins": [f"{LIBRARY}/viewer"]}, {"url": "/x"}])
def test_a_wrong_setting_is_named(iiif):
    with pytest.raises(UsageError, match=r"serve\.iiif.*such as https://"):
        load_settings(overrides={"serve": {"iiif": iiif}})
