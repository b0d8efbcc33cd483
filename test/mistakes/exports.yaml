start: http://shop.example/
pages:
  page:
    once: true
    fields: { title: h1 }
pipeline:
  - export: out/items.csv
  - export: ./out/items.csv
  - export: out/items.cvs
  - export: mysql://ann:hunter22@db.example/shop
  - export: out/items.xlsx
  - export: { to: out/a.json, delimiter: ";", key: title, batch: 10, fields: [titles], encoding: utf-9 }
  - export: { to: "out/{{ title }}.pickle.gz" }
  - export: { to: out/a.sqlite, append: true, key: id }
  - export: { to: "-", append: true }
