"""Real Firefox, as Debian ships it. Playwright drives only a build of its own, so this uses Mozilla's Marionette."""

import os
import shutil
from contextlib import contextmanager
from unittest import mock

from marionette_driver import By
from marionette_driver.marionette import Marionette

from tests.support.servers import free_port, wait_for
from tests.support.services import require

_NO_NETWORK = {"network.dns.disabled": True, "network.trr.mode": 5, "network.proxy.type": 0}
"""Beside Marionette's own preferences, which switch off updates, telemetry and the like."""


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        """The first match, once there is one."""
        return wait_for(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector))[0]

    def press(self, words):
        """The button that has these words."""
        wait_for(lambda: self.driver.find_elements(By.XPATH, f'//button[contains(., "{words}")]'))[0].click()

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
        return self.driver.execute_script(script, [selector])

    def wait_for_text(self, selector, text):
        wait_for(lambda: any(text in each for each in self.texts(selector)))


@contextmanager
def launched(folder):
    """Its home, profile and downloads are in `folder`."""
    require("firefox-esr")
    homes = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"), str(folder))
    prefs = {**_NO_NETWORK, "browser.download.folderList": 2, "browser.download.dir": str(folder)}
    with mock.patch.dict(os.environ, homes, MOZ_DISABLE_NONLOCAL_CONNECTIONS="1"):
        options = {"headless": True, "prefs": prefs, "workspace": str(folder), "gecko_log": str(folder)}
        driver = Marionette(port=free_port(), app="fxdesktop", bin=shutil.which("firefox-esr"), **options)
    try:
        driver.start_session({"strictFileInteractability": False})  # the input for files is hidden
        driver.set_window_rect(width=1400, height=900)
        yield Firefox(driver)
    finally:
        driver.cleanup()
