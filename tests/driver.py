"""Using the app in Chromium as a person would."""

from contextlib import contextmanager
from pathlib import Path

from helpers import PASSWORD, frame, make_project, wait_until
from playwright.sync_api import expect

expect.set_options(timeout=30_000)


class App:
    def __init__(self, page, server):
        self.page, self.server = page, server
        self.type, self.press = page.keyboard.type, page.keyboard.press

    def open(self, path=""):
        self.page.goto(f"{self.server.url}/{path}")

    def go_to(self, name):
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()

    def click(self, name):
        self.page.get_by_role("button", name=name).filter(visible=True).first.click()

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def fill(self, label, text):
        self.page.get_by_label(label).filter(visible=True).first.fill(text)

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).click()
        self.type(option)  # A long list draws only the options in view.
        self.page.get_by_role("option", name=option).first.click()

    def sign_in(self, name):
        self.fill("Name", name)
        self.fill("Password", PASSWORD)
        self.press("Enter")

    def text(self):
        self.card()
        return self.page.locator(".text").text_content()

    def upload(self, path):
        self.page.locator("input[type=file]").set_input_files(path)

    def card(self):
        """The id of the item in view, once there is one."""
        self.page.locator(".card[data-item]").wait_for()
        return self.page.locator(".key").text_content()

    def review(self, texts, **options):
        make_project(texts, **options)
        self.open("review")
        return self.card()

    def values(self):
        return [float(own.get_attribute("value")) for own in self.page.locator(".dimension [aria-pressed=true]").all()]

    def emotions(self):
        return self.page.locator(".chips [aria-pressed=true]").all_text_contents()

    def saved(self):
        expect(self.page.locator(".saved")).to_have_text("All saved")
        return frame(layout="ratings").set_index("id")

    def download(self, button):
        with self.page.expect_download() as download:
            self.click(button)
        download.value.save_as(download.value.suggested_filename)
        return Path(download.value.suggested_filename)

    def hover_a_point(self):
        """Gives the text in the tip."""
        self.page.locator(".plot canvas").first.wait_for()
        place = """() => {
            const plot = document.querySelector(".plot"), trace = plot._fullData[0];
            const scene = plot._fullLayout.scene._scene;
            const { model, view, projection } = scene.glplot.cameraParams;
            const times = (m, v) => v.map((_, row) => v.reduce((sum, own, i) => sum + m[4 * i + row] * own, 0));
            const point = [...["x", "y", "z"].map((axis, i) => trace[axis][0] * scene.dataScale[i]), 1];
            const [x, y, , w] = times(projection, times(view, times(model, point)));
            const box = scene.glplot.canvas.getBoundingClientRect();
            return [box.left + box.width * (1 + x / w) / 2, box.top + box.height * (1 - y / w) / 2];
        }"""

        def hovering():
            x, y = self.page.evaluate(place)
            self.page.mouse.move(x + 1, y)
            self.page.mouse.move(x, y)
            self.page.wait_for_timeout(300)
            return self.page.locator(".space ~ .tip").is_visible()

        self.page.wait_for_function("document.querySelector('.plot')._fullLayout?.scene?._scene?.glplot?.cameraParams")
        wait_until(hovering)
        return self.page.locator(".space ~ .tip .tip-text").text_content()


@contextmanager
def visiting(browser, server, **options):
    """Also holds that the page asks nothing of any other site, and throws no error."""
    with browser.new_context(viewport={"width": 1280, "height": 720}, **options) as context:
        page, faults = context.new_page(), []
        page.on("request", lambda own: own.url.startswith((server.url, "blob:", "data:")) or faults.append(own.url))
        page.on("console", lambda own: "Content Security Policy" in own.text and faults.append(own.text))
        page.on("pageerror", lambda error: faults.append(error))
        yield App(page, server)
        assert page.get_by_test_id("stException").count() == 0
    assert faults == []
