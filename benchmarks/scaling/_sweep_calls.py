"""The sweep's calls and keys, timed inside their process. Each prints a name, a tab and the seconds."""

import asyncio
import os
import statistics
import sys
import time
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.common.yardstick import median_ms


def timed(what, job):
    print(f"{what}\t{median_ms(job, runs=5)[0] / 1000}")


def timed_once(what, job):
    start = time.perf_counter()
    job()
    print(f"{what}\t{time.perf_counter() - start}")


def seeds(model_file, picture):
    from station.core import load_model, measure
    from station.core.io.pictures import read_picture

    model, frame = load_model(model_file), read_picture(Path(picture)).frame
    timed("load_model", partial(load_model, model_file))
    timed("measure, 1,000 seeds", partial(measure, frame))
    timed("measure, extended features", partial(measure, frame, features="extended"))
    timed("predict", partial(model.predict, measure(frame)))


def plants(model_file, picture):
    from field_module.models import load_field_model
    from station.core.io.pictures import read_picture

    model, frame = load_field_model(model_file), read_picture(Path(picture)).frame
    timed("find_plants, 1280 × 960", partial(model.find_plants, frame))
    timed("classify", partial(model.classify, frame, model.find_plants(frame)))


def routes(lot, plate):
    """The bench page's routes and the JSON interface, through a real server."""
    import httpx

    from station.web.addresses import lot_address
    from tests.browsers import served

    with served(os.environ["SEEDSTATION_HOME"]) as address:
        origin, key = address.split("/?key=")
        client = httpx.Client(base_url=origin, timeout=600, trust_env=False)

        def call(route, body=None, content=None, **query):
            method = "PUT" if content else "GET" if body is None else "POST"
            answer = client.request(method, route, params=query, json=body, content=content)
            assert answer.is_success, answer.text
            return answer

        call("/lots", key=key)
        of_lot = partial(lot_address, lot)
        tiles = call(of_lot("/tiles")).json()["tiles"]
        names, seeds = (f"Sent {n}" for n in count()), (tile["seed"]["id"] for tile in tiles)
        timed("GET /api/lots", partial(call, "/api/lots"))
        timed("POST /api/lots", lambda: call("/api/lots", {"lot": next(names), "mass_g": 500}))
        timed("GET /api/lots/LOT", partial(call, f"/api/lots/{lot}"))
        timed("GET a draft report", partial(call, f"/api/lots/{lot}/report.pdf", draft=True))
        timed("the list of lots", partial(call, "/lots"))
        timed("a lot", partial(call, of_lot()))
        timed("a page of 50 suspects", partial(call, of_lot("/tiles")))
        timed("one seed", partial(call, of_lot(f"/seeds/{tiles[0]['seed']['id']}")))
        timed("a plate", partial(call, of_lot("/plates/1/seeds")))
        timed("a decision", lambda: call(of_lot(f"/seeds/{next(seeds)}/decide"), {}, decision="cultivated"))
        page = call(of_lot("/tiles")).json()
        clearing = {"ticket": page["ticket"], "ids": [tile["seed"]["id"] for tile in page["tiles"]]}
        timed_once("clearing a page", partial(call, of_lot("/clear"), clearing))
        [source] = call(of_lot("/pictures"), ["photo"]).json()
        timed_once(
            "the first photo",
            partial(call, of_lot("/pictures"), None, Path(plate).read_bytes(), source=source),
        )


async def _keys(lot):
    from benchmarks.lab._screen import SIZE, PaintingApp, until
    from station.inspection.records.store import open_records
    from station.inspection.workstation import Workstation

    with open_records() as records:
        station = Workstation(records)
        station.change(camera={"driver": "simulator"}, poured=True)
        app = PaintingApp(station, lot)

        def idle_on(page):
            return type(app.screen).__name__ == page and app.screen.is_mounted and not app.workers

        async with app.run_test(size=SIZE):
            await until(lambda: app.connected and idle_on("CapturePage"))
            seconds = await app.seconds_for("f4", lambda: idle_on("ReviewPage") and app.screen.suspect)
            print(f"F4, ReviewPage\t{seconds}")
            decisions = [
                await app.seconds_for("c", lambda shown=app.screen.suspect: app.screen.suspect != shown)
                for _ in range(9)
            ]
            print(f"a decision, and the next suspect\t{statistics.median(decisions)}")
            for key, page in (("f7", "CertifyScreen"), ("f8", "OfficeScreen"), ("f2", "LotsPage")):
                print(f"{key.upper()}, {page}\t{await app.seconds_for(key, partial(idle_on, page))}")


def keys(lot):
    asyncio.run(_keys(lot))


if __name__ == "__main__":
    {"seeds": seeds, "plants": plants, "routes": routes, "keys": keys}[sys.argv[1]](*sys.argv[2:])
