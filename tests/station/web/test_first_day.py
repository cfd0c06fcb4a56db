"""The manual's first day on the page alone, in each of the three browser engines."""

import os
import shutil
import subprocess
from contextlib import ExitStack, closing

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException, WebDriverException
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from fixtures.schemes import load_scheme
from fixtures.toml_files import save_toml
from station.inspection.lots.register import get_lot
from station.inspection.records.store import open_records
from tests import lab
from tests.browsers import MAY_CLEAR
from tests.clocks import PATIENCE_S, wait_for
from tests.factors import PLATE_G, dehulled_plate, known_kernels
from tests.station.web.servers import Line, client_of, serving


def program(*names):
    """Selenium would download a driver that it is not given."""
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")


def chromium(_):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium", "chromium-browser", "google-chrome")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in ("--headless", "--disable-gpu", "--disable-quic", *["--no-sandbox"] * as_root):
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def firefox(_):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    # It then looks up no name, so it calls none of its maker's servers.
    options.set_preference("network.dns.disabled", True)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


def webkit(stack):
    driver = program("WebKitWebDriver")
    screen = stack.enter_context(
        subprocess.Popen(
            [program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE, text=True
        )
    )
    stack.callback(screen.terminate)
    shown_on = {"DISPLAY": f":{screen.stdout.readline().strip()}", "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
    return webdriver.WebKitGTK(
        webdriver.WebKitGTKOptions(), webdriver.WebKitGTKService(driver, env=os.environ | shown_on)
    )


@pytest.fixture(params=[chromium, firefox, webkit])
def driver(request):
    with ExitStack() as stack:
        running = request.param(stack)
        stack.callback(running.quit)
        yield running


class Technician:
    def __init__(self, driver):
        self.driver = driver
        self._wait = WebDriverWait(
            driver, PATIENCE_S, 0.05, [StaleElementReferenceException, WebDriverException]
        )

    def find(self, selector, text=""):
        def found(driver):
            return next(
                (
                    each
                    for each in driver.find_elements(By.CSS_SELECTOR, selector)
                    if text in each.get_property("textContent")
                ),
                None,
            )

        return self._wait.until(found)

    def click(self, selector, text=""):
        self._wait.until(lambda _: self.find(selector, text).click() or True)

    def take(self, link, said, **texts):
        self.click("main a.main, main li a, #reports a", link)
        self.find("form.form")
        for name, text in texts.items():
            field = self.find(f"[name={name}]")
            if field.tag_name == "select":
                self.click(f"[name={name}] option", text)
            else:
                field.send_keys(str(text))
        self.click(".form .main")
        assert said in self.find("#said, #refusal").text


def test_a_new_lab_issues_its_first_report(driver, home, tmp_path):
    known_kernels(tmp_path)
    dehulled_plate(tmp_path / "plate.png")
    real = load_scheme("philippines")
    small = real.factors[0].model_copy(update={"mass_g": PLATE_G})
    save_toml(home / "schemes/philippines.toml", real.model_copy(update={"factors": (small,)}))
    with open_records(home, "Ana") as records, serving(records, line := Line()) as server:
        driver.get(server.gate.address)
        ana = Technician(driver)
        ana.take("Enter them", "saved", name="Seed Lab", address="2 Mill Road")
        ana.take("See the limits", "confirmed")
        ana.take("Enter the line's length", "true to size", length="150")
        # A browser has six connections to a server, and the pages that were left must hold none of them.
        wait_for(lambda: line.streams <= 1)
        ana.take(
            "Validate the dehulled test", "Accepted", red=tmp_path / "red.png", white=tmp_path / "white.png"
        )
        ana.take("Check the balance", "passed", grams="500.02")
        details = {
            "variety": "IR64",
            "customer": "Delta",
            "contact": "5 Canal Street",
            "received_on": "2026-03-02",
        }
        ana.take(
            "New lot", "registered", lot="L1", mass_g=PLATE_G, tsw_g=24.6, seed_class="certified", **details
        )
        ana.find("#send input").send_keys(str(tmp_path / "plate.png"))
        ana.find(MAY_CLEAR)
        ana.click(".tile", "redder")
        ana.find("#tiles").send_keys("w")
        ana.find("#counts", "1 find")
        ana.find("#tiles").send_keys(Keys.ENTER)
        ana.find("#empty", "Nothing waits")
        ana.click("#go-plate")
        ana.find("#plate[data-shown] #outlines .find")
        ana.click("#go-lot")
        ana.take("Issue the report", "Issued report SIM-", signer="A. Name")
        with closing(client_of(server)) as client:
            report = lab.pdf_text(client.get("/lots/L1/report.pdf").content)
        assert "PASS" in report and "Seed Lab" in report and get_lot(records, "L1").confirmed == 1
