import { describe, it } from 'vitest';
import { TOOLS } from '../../scripts/lib/tools.js';

/** A `describe` that is skipped when a tool is missing, with the remedy in its name. Under CI it fails instead. */
function describeNeeding(...tools: { title: string; command: string; find(): string | undefined }[]) {
  return (name: string, body: () => void): void => {
    const missing = tools.filter((tool) => !tool.find());
    const remedy = missing.map((tool) => `needs ${tool.title}: ${tool.command}`).join('; ');
    if (missing.length === 0) describe(name, body);
    else if (!process.env.CI) describe.skip(`${name} (${remedy})`, body);
    else {
      it(name, () => {
        throw new Error(`This test ${remedy}`);
      });
    }
  };
}

export const describeWithPostgres = describeNeeding(TOOLS.postgres);
export const describeWithPostgres13 = describeNeeding(TOOLS.postgres, TOOLS.postgres13);
export const describeWithAge = describeNeeding(TOOLS.age);
export const describeWithGpg = describeNeeding(TOOLS.gpg);
export const describeWithS3 = describeNeeding(TOOLS.minio);
export const describeWithEditor = describeNeeding(TOOLS.codeServer, TOOLS.chromium);
export const describeWithEditorAndS3 = describeNeeding(TOOLS.codeServer, TOOLS.chromium, TOOLS.minio);
