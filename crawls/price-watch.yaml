# yaml-language-server: $schema=../schemas/crawl.schema.json
#
# A price watch, to be run every night. See docs/every-night.md.
start: ${SHOP_URL:-https://shop.example}/catalogue

pages:
  catalogue:
    follow:
      - each: li.product
        select: h3 a
        to: product
        carry:
          price: { select: .price, type: price }
    paginate: { param: page }
  product:
    reuse: true                           # a page that has not changed is not downloaded again
    fields:
      name: h1
      sku: //th[.="SKU"]/following-sibling::td

pipeline:
  - export: out/prices.csv                # everything, as it is now
  - changes: { key: sku, watch: price }
  - set: { seen: "{{ $fetchedAt }}" }
  - export: out/price-changes.jsonl       # only what is new, changed or gone, appended

# notify: { url: "${HOOK_URL}", on: [failed, items] }
