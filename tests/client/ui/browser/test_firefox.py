"""The main flows in Firefox, through geckodriver's WebDriver protocol."""

import os
import shutil
import subprocess
from contextlib import ExitStack

import httpx
import pytest

from support.binder import page_with_a_doubt
from support.page import mean_color, small_dull, unzipped
from support.pictures import saved
from support.waiting import PATIENCE_SECONDS, until

QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "ui.prefersReducedMotion": 1,
}
PAGE_UP = "\ue00e"


class Firefox:
    """Elements are named by XPath, and waited for."""

    def __init__(self, http, downloads):
        self._http, self._downloads = http, downloads

    def call(self, route, **body):
        answer = self._http.post(route, json=body)
        assert answer.is_success, answer.text
        return answer.json()["value"]

    def find(self, xpath):
        [element] = self.call("element", using="xpath", value=xpath).values()
        return f"element/{element}"

    def click(self, xpath):
        element = self.find(xpath)
        script = "arguments[0].scrollIntoView({ block: 'end' })"  # a driver would stop with it under the dock
        self.call("execute/sync", script=script, args=[{"element-6066-11e4-a52e-4f735466cecf": element.split("/")[1]}])
        self.call(f"{element}/click")

    def press(self, name):
        self.click(
            f"//button[starts-with(normalize-space(), '{name}')][not(ancestor-or-self::*[@hidden or @disabled])]"
        )

    def choose(self, name, paths):
        self.press(name)
        self.type("//input[@type='file']", "\n".join(map(str, paths)))

    def type(self, xpath, text):
        self.call(f"{self.find(xpath)}/value", text=text)

    def settled(self, verdict):
        self.find(f"//*[@id='workbench'][@aria-busy='false'][*[@id='stage'][@aria-busy='false']]//h2[.='{verdict}']")

    def download_all(self):
        self.press("Download all")
        saved = self._downloads / "rehue.zip"
        until(lambda: list(self._downloads.iterdir()) == [saved] and saved.stat().st_size)
        data = saved.read_bytes()
        saved.unlink()
        return unzipped(data)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (shutil.which("firefox") and shutil.which("geckodriver")):
        pytest.skip("needs firefox and geckodriver on PATH; conda-forge has both")
    home, downloads = tmp_path_factory.mktemp("firefox"), tmp_path_factory.mktemp("downloads")
    preferences = QUIET_FIREFOX | {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    options = {"args": ["-headless", "--width=500", "--height=750"], "prefs": preferences}
    wanted = {"moz:firefoxOptions": options, "timeouts": {"implicit": 1000 * PATIENCE_SECONDS}}
    command = ["geckodriver", "--host", "127.0.0.1", "--port", "0", "--websocket-port", "0", "--log", "info"]
    environment = os.environ | {"HOME": str(home), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with ExitStack() as stack:
        driver = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment))
        stack.callback(driver.terminate)
        address = f"http://{driver.stdout.readline().split()[-1]}/session"
        http = stack.enter_context(httpx.Client(timeout=2 * PATIENCE_SECONDS, trust_env=False))
        answer = http.post(address, json={"capabilities": {"alwaysMatch": wanted}})
        assert answer.is_success, answer.text
        session = http.base_url = f"{address}/{answer.json()['value']['sessionId']}"
        stack.callback(http.delete, session)
        yield Firefox(http, downloads)


def test_a_page_of_cards_goes_from_picking_to_a_zip(firefox, http, client, tmp_path):
    (photo := tmp_path / "page.jpg").write_bytes(saved(page_with_a_doubt(client.references)))
    firefox.call("url", url=str(http.base_url))
    firefox.click("//input[@value='restore']")
    firefox.choose("Choose photos", [photo])
    firefox.settled("3 objects restored")
    firefox.press("astronaut 8.jpg")
    firefox.settled("4 objects restored")
    firefox.call("refresh")
    firefox.settled("4 objects restored")
    firefox.click("//input[@data-setting='crop']")
    files, rows = firefox.download_all()
    assert list(files) == [f"page-{number}.jpg" for number in range(1, 5)]
    assert rows[-1]["reference"] == "astronaut 8.jpg"


def test_dull_photos_go_from_picking_to_a_zip(firefox, http, client, tmp_path):
    photos = [tmp_path / f"{stops}.jpg" for stops in (1, 2)]
    for path in photos:
        path.write_bytes(saved(small_dull("cat", stops=-int(path.stem))))
    firefox.call("url", url=str(http.base_url))
    firefox.click("//input[@value='enhance']")
    firefox.choose("Choose photos", photos)
    firefox.find("//*[@id='tally'][.='2 photos']")
    firefox.settled("Enhanced")
    firefox.type("//input[@id='control-exposure']", PAGE_UP)
    firefox.press("Apply to the series")
    firefox.find("//strong[.='Matched 1 photo to 1.jpg']")
    files, _ = firefox.download_all()
    assert (mean_color(files["2.jpg"]) > mean_color(client.enhance(photos[1]).encode().data) + 10).all()
