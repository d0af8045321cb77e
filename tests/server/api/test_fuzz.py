"""Short and seeded. For a long run: REHUE_TEST_FUZZ=5000 pytest tests/server/api/test_fuzz.py"""

import os
import tracemalloc

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from rehue_shared.choices import Method, Model
from rehue_shared.wire.problem import PROBLEM_JSON
from support.bodies import batch_body, enhance_body, match_body
from support.mutations import mutations
from support.pictures import picture, saved

EXAMPLES = int(os.environ.get("REHUE_TEST_FUZZ", 60))
MAX_ALLOCATED = 100 * 2**20  # bytes; far below what a trusted count or size would ask for

BATCH = ("PUT", "/v1/styles/batches?name=fuzz&job=fuzz&batch=0")
REFERENCE = ("PUT", "/v1/references?name=fuzz&replace=true")
SEEDS = {
    "match": ("POST", "/v1/match", match_body),
    "match-linear": ("POST", "/v1/match", lambda: match_body(model=Model.LINEAR)),
    "enhance": ("POST", "/v1/enhance", enhance_body),
    "enhance-paper": ("POST", "/v1/enhance", lambda: enhance_body(Method.PAPER_3176)),
    "batch": (*BATCH, batch_body),
    "jpeg": (*REFERENCE, lambda: saved(picture("astronaut")[::4, ::4])),
}


@pytest.mark.parametrize("name", SEEDS)
def test_a_damaged_body_is_answered_or_refused(served, name):
    method, target, make_seed = SEEDS[name]
    seed = make_seed()
    assert served.http.request(method, target, content=seed).is_success

    @settings(max_examples=EXAMPLES)
    @given(mutations(seed, within=32) | mutations(seed), st.sampled_from(["*/*", "application/json"]))
    def send(body, accept):
        response = served.http.request(method, target, content=body, headers={"Accept": accept})
        assert response.is_success or (response.is_client_error and response.headers["content-type"] == PROBLEM_JSON)

    tracemalloc.start()
    try:
        send()
        assert tracemalloc.get_traced_memory()[1] < MAX_ALLOCATED
    finally:
        tracemalloc.stop()


@pytest.fixture
def description(served):
    description = schemathesis.openapi.from_dict(served.http.get("/openapi.json").json())
    description.config.update(base_url=served.url)
    return description


def test_the_server_keeps_to_its_description(served, description):
    headers = served.bearer("fuzz", admin=True)
    checks = [not_a_server_error, content_type_conformance, response_schema_conformance]
    operations = [result.ok() for result in description.get_all_operations()]
    assert len(operations) >= 15
    for operation in operations:
        cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode])

        @settings(max_examples=EXAMPLES // 6, suppress_health_check=list(HealthCheck))
        @given(cases)
        def call(case):
            case.call_and_validate(headers=headers, checks=checks)

        call()
