# yaml-language-server: $schema=../schemas/crawl.schema.json
#
# A page that scripts build, with a "More" button. It needs Chromium.
start: ${JOBS_URL:-https://jobs.example}/jobs

pages:
  jobs:
    render: { waitFor: .job, click: button.more }
    each: .job
    fields:
      title: h2
      place: .place

pipeline:
  - export: out/jobs.jsonl
