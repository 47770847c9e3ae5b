import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';

/** The page holds nothing from the dump, and may load nothing but our own files. */
export function webviewPage(webview: vscode.Webview, assets: vscode.Uri, editorId: number): string {
  const nonce = randomBytes(16).toString('base64');
  const url = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const policy = [
    `default-src 'none'`,
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource} 'nonce-${nonce}'`,
    `font-src ${webview.cspSource}`,
    `img-src data: blob:`,
    `base-uri 'none'`,
    `form-action 'none'`,
  ];
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Dumpscope</title>
    <link rel="stylesheet" href="${url('main.css')}">
    <script type="module" nonce="${nonce}" src="${url('main.js')}"></script>
  </head>
  <body>
    <div id="app" data-vscode-context='${JSON.stringify({ dumpscopeEditor: editorId })}'></div>
  </body>
</html>`;
}
