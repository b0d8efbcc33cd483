// The catalog's fields by page code and cheerio, as Crawlee's job reads them.
export default () =>
  async function* ({ $, url }) {
    yield {
      title: $("h1").text(),
      price: Number($("p.price").text().slice(1)),
      stock: $("p.stock").text(),
      description: $(".description p").text(),
      sku: $("td.sku").text(),
      image: new URL($("img.photo").attr("src"), url).href,
      tags: $(".tags li")
        .toArray()
        .map((tag) => $(tag).text()),
    };
  };
