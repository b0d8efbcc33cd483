start: ${SITE}/catalog/list/{0..99}.html
domains: 127.0.0.1
http: { concurrency: 32, perHost: 32 }
pages:
  list:
    follow: [{ select: a.entry, to: product }]
  product:
    use: ./product.js
