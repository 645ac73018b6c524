"""What a browser makes of a report: each function lists the faults of one kind."""

import base64

_BROKEN_NUMBERS = r"""blocks => blocks.flatMap(block => {
    const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT), letters = [];
    let text = "";
    for (let node; (node = walker.nextNode()); text += node.data) {
        for (let at = 0; at < node.length; at++) letters.push([node, at]);
    }
    const top = ([node, at]) => {
        const range = new Range();
        range.setStart(node, at);
        range.setEnd(node, at + 1);
        return range.getBoundingClientRect().top;
    };
    return [...text.matchAll(/(?<![\w-])-?\d[\d.,]*(e?-\d+)*(?<=\d)(?!\w)/g)]
        .filter(({ 0: number, index }) => top(letters[index + number.length - 1]) - top(letters[index]) > 4)
        .map(found => found[0]);
})"""
_OUT_OF_SIGHT = """all => all
    .filter(each => each.scrollWidth > each.clientWidth + 1)
    .map(each => each.innerText.slice(0, 60))"""
_STRAY_TEXT = """svg => {
    const frame = svg.getBoundingClientRect(), faults = [];
    const texts = [...svg.querySelectorAll("text")]
        .map(each => [each.textContent, each.getBoundingClientRect()]);
    texts.forEach(([text, box], place) => {
        const beyond = Math.max(
            frame.left - box.left, box.right - frame.right, frame.top - box.top, box.bottom - frame.bottom
        );
        if (beyond > 1) faults.push(`${text} leaves the figure`);
        for (const [other, its] of texts.slice(0, place)) {
            const across = Math.min(box.right, its.right) - Math.max(box.left, its.left);
            const down = Math.min(box.bottom, its.bottom) - Math.max(box.top, its.top);
            if (across > 3 && down > 4) faults.push(`${text} is printed over ${other}`);
        }
    });
    return faults;
}"""
# The width of paper is that of A4, less margins of 2 cm.
MEDIA = {"desktop": ("screen", 1200), "phone": ("screen", 375), "paper": ("print", 643)}


def show_on(page, medium):
    media, width = MEDIA[medium]
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})


def broken_numbers(page):
    return page.locator("td, th, p, li, figcaption").evaluate_all(_BROKEN_NUMBERS)


def out_of_sight(page):
    """The page itself, and the tables and cells, whose content is wider than they are."""
    return page.locator("html, .scroll, td, th").evaluate_all(_OUT_OF_SIGHT)


def stray_text(page):
    """The text in the page's figures that is cut off or overprinted. This leaves the page."""
    faults = []
    for name, source in page.locator("img").evaluate_all("all => all.map(e => [e.alt, e.src])"):
        picture = base64.b64decode(source.partition(",")[2]).decode()
        page.set_content(picture[picture.index("<svg") :])
        faults += [f"{name}: {fault}" for fault in page.locator("svg").evaluate(_STRAY_TEXT)]
    return faults
