"""Headless Chromium, driven through its DevTools pipe: real keys, clicks and widths."""

import base64
import json
import os
import select
import shutil
import subprocess
import time

PATIENCE_SECONDS = 60
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "PageDown": 34, "End": 35, "Home": 36,
             "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
HELPERS = ("const $ = (s) => [...document.querySelectorAll(s)];"
           "const texts = (s) => $(s).map((e) => e.textContent);")


class Browser:
    """One tab. `faults` collects its exceptions and complaints, and `requests` its URLs."""

    def __init__(self, profile):
        (commands, self.commands), (self.replies, replies) = os.pipe(), os.pipe()
        # Chromium wants the two ends as descriptors 3 and 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh",
             shutil.which("chromium"), "--headless", "--disable-gpu", "--disable-quic",
             "--no-first-run", "--disable-background-networking", "--disable-component-update",
             "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
             "--remote-debugging-pipe", f"--user-data-dir={profile}",
             *(["--no-sandbox"] if os.geteuid() == 0 else []), "about:blank"],
            stdin=commands, stdout=replies, stderr=subprocess.DEVNULL)
        os.close(commands)
        os.close(replies)
        self.unread, self.serial, self.session = b"", 0, {}
        self.faults, self.requests, self.loaded = [], [], False
        self.call("Browser.grantPermissions",
                  permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
        self.session = self.call("Target.attachToTarget", flatten=True,
                                 **self.call("Target.createTarget", url="about:blank"))
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        os.close(self.commands)
        try:
            self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()
            os.close(self.replies)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.replies], [], [], PATIENCE_SECONDS)[0], "Chromium hangs"
            more = os.read(self.replies, 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event, details = message.get("method"), message.get("params")
        if event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.faults.append(details)
        if event == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        self.loaded |= event == "Page.loadEventFired"
        return message

    def call(self, method, **params):
        self.serial += 1
        command = {"id": self.serial, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(command).encode() + b"\0")
        while (message := self.receive()).get("id") != self.serial:
            pass
        assert "error" not in message, message
        return message["result"]

    def open(self, url, width=1280, height=900):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=width < 500)
        for address in ("about:blank", url):
            self.faults, self.requests, self.loaded = [], [], False
            self.call("Page.navigate", url=address)
            while not self.loaded:
                self.receive()
        return self

    def __call__(self, expression):
        """The value of a script, which has $(selector) and texts(selector)."""
        reply = self.call("Runtime.evaluate", expression=f"{{{HELPERS}{expression}}}",
                          returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def wait(self, expression):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (value := self(expression)):
            assert time.monotonic() < deadline, expression
            time.sleep(0.05)
        return value

    def press(self, *keys):
        for key in keys:
            typed = {"text": "\r"} if key == "Enter" else {}
            for event in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=event, key=key,
                          windowsVirtualKeyCode=KEY_CODES[key], **typed)

    def type(self, selector, text):
        self(f"$({selector!r})[0].focus()")
        self.call("Input.insertText", text=text)

    def click(self, selector):
        x, y = self(f"const [node] = $({selector!r}); node.scrollIntoView({{block: 'nearest'}});"
                    "const [box] = node.getClientRects();"
                    "[box.x + box.width / 2, box.y + box.height / 2]")
        for event in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=event, x=x, y=y, button="left", clickCount=1)

    def picture(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
