// What the bundle holds of other packages, which `npm audit` cannot see: their licences, and a CycloneDX list.
import { readdirSync, readFileSync } from "node:fs";

export function packagesOf(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  return [...folders]
    .toSorted()
    .map((folder) => ({ ...JSON.parse(readFileSync(`${folder}/package.json`, "utf8")), folder }));
}

export function licencesOf(packages) {
  const texts = packages.map(({ name, version, license, folder }) => {
    const file = readdirSync(folder).find((entry) => /^licen[sc]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, "utf8").trim() : ""}\n`;
  });
  return texts.join(`\n${"-".repeat(72)}\n\n`);
}

function componentOf({ name, version, license }, type) {
  const purl = `pkg:npm/${name.replace("@", "%40")}@${version}`;
  return { type, "bom-ref": purl, name, version, purl, licenses: [{ expression: license }] };
}

export function billOfMaterials(own, packages) {
  const components = new Map(packages.map((one) => [`${one.name} ${one.version}`, componentOf(one, "library")]));
  const metadata = { component: componentOf(own, "application") };
  return JSON.stringify(
    { bomFormat: "CycloneDX", specVersion: "1.6", version: 1, metadata, components: [...components.values()] },
    null,
    2,
  );
}
