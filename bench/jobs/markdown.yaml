start: ${SITE}/real/index.html
domains: 127.0.0.1
http: { concurrency: 32, perHost: 32 }
pages:
  list:
    follow: [{ select: a.entry, to: page }]
  page:
    auto: article
    fields: { text: null }
