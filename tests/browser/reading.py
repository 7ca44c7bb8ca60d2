"""What the tests ask of an open page."""


def sees(page, selector, text=""):
    page.locator(selector, has_text=text).first.wait_for()


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def address_holds(page, text):
    page.wait_for_url(lambda url: text in url, wait_until="commit")


def scrolled(page, selector):
    return round(page.eval_on_selector(selector, "box => box.scrollTop"))


def scroll(page, selector, top):
    """The page writes the position into its address once the scrolling pauses."""
    page.eval_on_selector(selector, "(box, top) => box.scrollTop = top", top)
    address_holds(page, f"={top}")


def step(page, entries):
    """Back or Forward, until the page has followed."""
    page.evaluate(
        "n => new Promise((done) => { addEventListener('popstate', () => done(), {once: true}); history.go(n); })",
        entries,
    )


def is_in_view(page, selector):
    box = page.locator(selector).first.bounding_box()
    return 0 <= box["y"] <= page.viewport_size["height"] - box["height"]
