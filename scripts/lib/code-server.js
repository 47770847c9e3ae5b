import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { MANIFEST } from './paths.js';

const OUR_SETTINGS = MANIFEST.contributes.configuration.properties;

/** A window with nothing in it that was not asked for. */
const CLEAN_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.tips.enabled': false,
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'chat.disableAIFeatures': true,
  'extensions.ignoreRecommendations': true,
  'git.enabled': false,
  'telemetry.telemetryLevel': 'off',
  'security.workspace.trust.startupPrompt': 'never',
};

/** A remote window, as code-server's is, heeds a setting of machine scope in the User file only until it rereads that. */
export function writeSettings(userData, settings = {}) {
  const entries = Object.entries({ ...CLEAN_SETTINGS, ...settings });
  const files = {
    User: entries,
    Machine: entries.filter(([name]) => OUR_SETTINGS[name]?.scope === 'machine'),
  };
  for (const [folder, content] of Object.entries(files)) {
    mkdirSync(join(userData, folder), { recursive: true });
    writeFileSync(join(userData, folder, 'settings.json'), JSON.stringify(Object.fromEntries(content)));
  }
}

/** Returns the arguments that keep code-server offline and all its state inside `home`. */
export function createProfile(home, settings) {
  writeSettings(join(home, 'user-data'), settings);
  return [
    ...['--user-data-dir', join(home, 'user-data')],
    ...['--extensions-dir', join(home, 'extensions')],
    ...['--config', join(home, 'config.yaml')],
    '--disable-telemetry',
    '--disable-update-check',
  ];
}

/** conda-forge's launcher splits paths at spaces and takes any Node from the PATH, so it is passed over. */
export function codeServerCommand(program, args) {
  const entry = join(dirname(program), '../share/code-server/out/node/entry.js');
  return existsSync(entry) ? [join(dirname(program), 'node'), [entry, ...args]] : [program, args];
}

export function codeServerEnvironment(home) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(VSCODE_.*|CODE_SERVER_.*|PORT|HASHED_PASSWORD|NODE_OPTIONS)$/.test(name),
  );
  return {
    ...Object.fromEntries(inherited),
    EXTENSIONS_GALLERY: '{}',
    XDG_DATA_HOME: home,
  };
}

export function listeningAddress(server) {
  return new Promise((resolve, reject) => {
    let log = '';
    const read = (text) => {
      log += text;
      const address = /listening on (http:\S+)\s/.exec(log)?.[1];
      if (address) resolve(new URL(address));
    };
    server.stdout.on('data', read);
    server.stderr.on('data', read);
    server.on('error', reject);
    server.on('exit', () => reject(new Error(`code-server ended before it listened:\n${log}`)));
  });
}
