"""The benchmark's jobs in Scrapy: scrapy_jobs.py JOB SITE OUTPUT."""

import sys

import scrapy
from scrapy.crawler import CrawlerProcess

job, site, output = sys.argv[1:]


def texts(nodes):
    return [text for text in (" ".join(node.root.text_content().split()) for node in nodes) if text]


def values(nodes):
    return [value for value in map(str.strip, nodes.getall()) if value]


class Catalog(scrapy.Spider):
    start_urls = [f"{site}/catalog/list/{page}.html" for page in range(100)]

    def parse(self, response):
        yield from response.follow_all(css="a.entry", callback=self.product)

    def product(self, response):
        yield {
            "title": response.css("h1::text").get(),
            "price": float(response.css("p.price::text").get()[1:]),
            "stock": response.css("p.stock::text").get(),
            "description": response.css(".description p::text").get(),
            "sku": response.css("td.sku::text").get(),
            "image": response.urljoin(response.css("img.photo::attr(src)").get()),
            "tags": response.css(".tags li::text").getall(),
        }


class Xpath(Catalog):
    def product(self, response):
        yield {
            "title": response.xpath("//h1/text()").get(),
            "price": float(response.xpath('//p[@class="price"]/text()').get()[1:]),
            "stock": response.xpath('//p[@class="stock"]/text()').get(),
            "description": response.xpath('//div[contains(@class, "description")]/p/text()').get(),
            "sku": response.xpath('//th[.="SKU"]/following-sibling::td/text()').get(),
            "image": response.urljoin(response.xpath('//img[@class="photo"]/@src').get()),
            "tags": response.xpath('//ul[@class="tags"]/li/text()').getall(),
        }


class Api(scrapy.Spider):
    start_urls = [f"{site}/api/{page}.json" for page in range(2000)]

    def parse(self, response):
        for row in response.json()["data"]["items"]:
            yield {
                "id": row["id"],
                "name": row["name"],
                "price": row["price"],
                "seller": row["seller"]["name"],
                "stock": row["stock"],
                "text": row["text"],
            }


class InsertInBatches:
    """OUTPUT is a URL and a table. One whose name ends in "keyed" gets upserts."""

    def open_spider(self, spider=None):
        import psycopg2.extras

        url, table = output.split()
        self.connection, self.rows, self.insert = psycopg2.connect(url), [], psycopg2.extras.execute_values
        is_keyed = table.endswith("keyed")
        columns = "id bigint, name text, price numeric, seller text, stock text, text text, copy int"
        self.connection.cursor().execute(f"CREATE TABLE {table} ({columns}{', UNIQUE (copy, id)' * is_keyed})")
        updates = ", ".join(f"{name} = excluded.{name}" for name in ["name", "price", "seller", "stock", "text"])
        self.sql = f"INSERT INTO {table} VALUES %s" + f" ON CONFLICT (copy, id) DO UPDATE SET {updates}" * is_keyed

    def process_item(self, item, spider=None):
        self.rows.append(tuple(item.values()))
        if len(self.rows) == 1000:
            self.close_spider()
        return item

    def close_spider(self, spider=None):
        self.insert(self.connection.cursor(), self.sql, self.rows, page_size=1000)
        self.connection.commit()
        self.rows = []


class Postgres(Api):
    start_urls = [f"{site}/same/{copy}/api/{page}.json" for copy in range(5) for page in range(2000)]
    custom_settings = {"ITEM_PIPELINES": {InsertInBatches: 1}}

    def parse(self, response):
        copy = int(response.url.split("/")[4])
        for item in super().parse(response):
            yield {**item, "copy": copy}


class Docs(scrapy.Spider):
    seen = set()

    async def start(self):
        self.seen.add(f"{site}/docs/index.html")
        yield scrapy.Request(f"{site}/docs/index.html")

    def parse(self, response):
        yield {"url": response.url, "title": texts(response.css("title"))[0], "headings": texts(response.css("h1, h2"))}
        # A set of our own is far quicker than making a Request for the duplicate filter to drop.
        for href in {href.partition("#")[0] for href in response.xpath("//a/@href").getall()}:
            url = response.urljoin(href)
            if url.startswith(f"{site}/docs/") and url.endswith(".html") and url not in self.seen:
                self.seen.add(url)
                yield scrapy.Request(url)


class Real(Catalog):
    start_urls = [f"{site}/real/index.html"]

    def product(self, response):
        yield {
            "url": response.url,
            "title": next(iter(texts(response.css("title"))), None),
            "heading": next(iter(texts(response.css("h1"))), None),
            "description": next(iter(values(response.css("meta[name=description]::attr(content)"))), None),
            "canonical": next(iter(values(response.css("link[rel=canonical]::attr(href)"))), None),
            "sections": texts(response.css("h2")),
            "links": values(response.css("a::attr(href)")),
            "images": values(response.css("img::attr(src)")),
        }


class Gallery(scrapy.Spider):
    start_urls = [f"{site}/gallery/{album}/index.html" for album in range(100)]
    custom_settings = {
        "ITEM_PIPELINES": {"scrapy.pipelines.images.ImagesPipeline": 1},
        "IMAGES_STORE": "images",
        "IMAGES_THUMBS": {"small": (50, 50), "big": (270, 270)},
    }

    def parse(self, response):
        sources = response.css("img::attr(src)").getall()
        yield {"title": response.css("h1::text").get(), "image_urls": [response.urljoin(source) for source in sources]}


class Slow(scrapy.Spider):
    start_urls = [f"http://127.0.1.{host}:18081/{page}" for page in range(400) for host in range(1, 51)]
    custom_settings = {"CONCURRENT_REQUESTS": 200, "CONCURRENT_REQUESTS_PER_DOMAIN": 8}

    def parse(self, response):
        yield {"title": response.css("h1::text").get()}


class One(Slow):
    start_urls = [f"{site}/catalog/p/1.html"]


spider = globals()[job.capitalize()]
spider.name = job
process = CrawlerProcess(
    {
        "LOG_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
        "METAREFRESH_ENABLED": False,
        "COOKIES_ENABLED": False,
        "ROBOTSTXT_OBEY": True,
        "CONCURRENT_REQUESTS": 32,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
        "FEEDS": {} if job == "postgres" else {output: {"format": output.rpartition(".")[2], "encoding": "utf8"}},
    }
)
process.crawl(spider)
process.start()
