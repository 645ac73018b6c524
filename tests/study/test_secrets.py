import json

import pytest

from lacre.study.secrets import redact, scrub, split_login

URLS = {
    "https://ana:p%40ss@host/data.csv?token=abcdef123": "https://***@host/data.csv?***",
    "https://ana:two words@host/t.csv": "https://***@host/t.csv",
    "https://ana:it's@me@host:8443/t.csv": "https://***@host:8443/t.csv",
    "https://ghp_baretoken@host/t.csv": "https://***@host/t.csv",
    "s3://AKIAKEY:wJal/K7MD+ENG/bPx@bucket/t.csv": "s3://***@bucket/t.csv",
    "s3://AKIAKEY:/wJalK7MD@bucket/t.csv": "s3://***@bucket/t.csv",
    "s3://AKIAKEY:12/wJalK7MD@bucket/t.csv": "s3://***@bucket/t.csv",
    "https://host/my file.csv?user=ana&password=it's a secret": "https://host/my file.csv?***",
    "https://host/t.csv?0123456789abcdef": "https://host/t.csv?***",
    "http://localhost:8080/@ana/t.csv": "http://localhost:8080/@ana/t.csv",
    "s3://bucket/part?.csv": "s3://bucket/part?.csv",
}


@pytest.mark.parametrize("url", URLS)
@pytest.mark.parametrize(
    "place",
    [
        str,
        lambda url: f"data:\n  source: {url}  # ours\ntarget: y\nschedule: '@daily'",
        lambda url: f"data: {{source: {url}, sheet: 2}}",
        lambda url: "source: '{}'\ntarget: y".format(url.replace("'", "''")),
        lambda url: json.dumps({"data": {"source": url}, "schedule": "@daily"}),
        lambda url: f"no file is at '{url}'. Check it.",
    ],
)
def test_the_login_and_the_query_are_hidden_and_nothing_else(url, place):
    assert redact(place(url)) == place(URLS[url])


def test_parts_of_a_secret_are_hidden_in_other_libraries_messages():
    url = "https://ana:p%40ss@host/data.csv?token=abcdef123"
    assert scrub("refused p@ss and abcdef123", url) == "refused *** and ***"
    url = "s3://AKIAKEY:wJalrXUt/K7MDENG@bucket/t.csv"
    assert scrub('bucket "AKIAKEY:wJalrXUt", key K7MDENG@b', url) == 'bucket "***:***", key ***@b'


def test_an_at_sign_in_a_path_or_a_query_is_no_login():
    for url in (
        "http://host:80/a/b@2/t.csv",
        "https://host/t.csv?by=ana@uni.br",
        "http://host:80?a=b@c",
    ):
        assert split_login(url) == (url, None)
    assert split_login("https://ana:pw@host/t.csv?by=ana@uni.br") == (
        "https://host/t.csv?by=ana@uni.br",
        "ana:pw",
    )
    assert split_login("https://ana:pw@host/pkg@2/t.csv") == ("https://host/pkg@2/t.csv", "ana:pw")
