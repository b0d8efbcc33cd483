// spider-rs on the jobs that can be crawled from one address. It gives each page's URL and no field. Usage: JOB SITE OUTPUT
import { writeFileSync } from "node:fs";
import { Website } from "@spider-rs/spider-rs";

const [job, site, output] = process.argv.slice(2);
const urls = [];
const website = new Website(`${site}/${job}/index.html`)
  .withWhitelistUrl([`/${job}/.*\\.html`])
  .withDepth(0)
  .build();
await website.crawl((_, { url }) => void urls.push(JSON.stringify({ url })));
writeFileSync(output, urls.join("\n"));
