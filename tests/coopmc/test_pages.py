from html.parser import HTMLParser

import numpy as np

from coopmc.studies.pages import Command, Figure, Gallery, Heading, Paragraph, Table, encode_page

NAME = '"><b>x</b>'


class Page(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_users_words_stay_text_and_nothing_is_fetched():
    figure = Figure.of_picture(np.zeros((2, 2), np.uint8), NAME)
    parts = [Heading(NAME), Paragraph(NAME), Command(NAME), figure, Gallery([figure])]
    page = Page(encode_page(NAME, [*parts, Table([NAME], [[NAME], [Command(NAME)]])]))
    assert page.text.count(NAME) == 10
    assert "b" not in page.tags
    assert page.tags.count("img") == 2
    assert all(address.startswith("data:") for address in page.addresses)
