"""Chromium without a screen, driven through its DevTools pipe as a reader's mouse would."""

import base64
import fcntl
import json
import os
import select
import subprocess
import tempfile

FLAGS = ["--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic",
         "--no-first-run", "--disable-background-networking", "--disable-component-update",
         "--disable-sync", "--hide-scrollbars", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
PHONE, DESKTOP = 390, 1280


class Browser:
    def __init__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        its_input, self.commands = os.pipe()
        self.replies, its_output = os.pipe()

        def hand_over():
            # Chromium reads descriptor 3 and writes 4, which these may have now.
            moved = [fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (its_input, its_output)]
            for number, end in enumerate(moved, 3):
                os.dup2(end, number)

        self.process = subprocess.Popen(
            ["chromium", *FLAGS, f"--user-data-dir={self.profile.name}"], preexec_fn=hand_over,
            close_fds=False, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(its_input)
        os.close(its_output)
        self.unread, self.count, self.session, self.events = b"", 0, {}, []
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(domain + ".enable")

    def close(self):
        self.session = {}
        self.send("Browser.close")
        self.process.wait()
        os.close(self.commands)
        os.close(self.replies)
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            ready = select.select([self.replies], [], [], 120)[0]
            piece = os.read(self.replies, 1 << 20) if ready else b""
            if not piece:
                raise RuntimeError("the browser does not answer")
            self.unread += piece
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        self.events += [message] if "method" in message else []
        return message

    def send(self, method, **params):
        self.count += 1
        message = {"id": self.count, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.count:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply["result"]

    def js(self, expression):
        reply = self.send("Runtime.evaluate", expression=expression, returnByValue=True,
                          awaitPromise=True)
        if "exceptionDetails" in reply:
            raise RuntimeError(reply["exceptionDetails"])
        return reply["result"].get("value")

    def settle(self):
        self.js("new Promise((done) => setTimeout(() => requestAnimationFrame("
                "() => requestAnimationFrame(done))))")

    def navigate(self, method, **params):
        since = len(self.events)
        self.send(method, **params)
        while not any(event["method"] == "Page.frameStoppedLoading"
                      for event in self.events[since:]):
            self.receive()
        self.settle()

    def resize(self, width, height=900, scale=1):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=scale, mobile=False)

    def open(self, path, width=DESKTOP):
        self.navigate("Page.navigate", url="about:blank")
        self.resize(width)
        self.navigate("Page.navigate", url=path.as_uri())

    def back(self):
        history = self.send("Page.getNavigationHistory")
        self.navigate("Page.navigateToHistoryEntry",
                      entryId=history["entries"][history["currentIndex"] - 1]["id"])

    def mouse(self, kinds, x, y):
        for kind in kinds:
            self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, clickCount=1,
                      button="none" if kind == "mouseMoved" else "left")
        self.settle()

    def box(self, element):
        """Scrolls to what a JavaScript expression gives, and returns its rectangle."""
        return self.js(f"({element}).scrollIntoView({{block: 'center'}});"
                       f"({element}).getBoundingClientRect().toJSON()")

    def click(self, selector, position=0):
        box = self.box(f"document.querySelectorAll({json.dumps(selector)})[{position}]")
        self.mouse(["mousePressed", "mouseReleased"], box["x"] + box["width"] / 2,
                   box["y"] + box["height"] / 2)

    def texts(self, selector):
        """Of the elements that are shown."""
        return self.js(f"[...document.querySelectorAll({json.dumps(selector)})]"
                       ".filter((each) => each.checkVisibility()).map((each) => each.innerText)")

    def complaints(self):
        """Errors, dialogs, and anything that a page has asked for beside itself."""
        def is_bad(method, params):
            if method == "Network.requestWillBeSent":
                return params["type"] != "Document" and params["request"]["url"][:5] != "data:"
            return method in ("Runtime.exceptionThrown", "Log.entryAdded",
                              "Page.javascriptDialogOpening")
        return [event for event in self.events if is_bad(event["method"], event.get("params"))]

    def pdf(self):
        return base64.b64decode(self.send("Page.printToPDF", preferCSSPageSize=True)["data"])
