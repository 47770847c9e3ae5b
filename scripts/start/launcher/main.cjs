// A file named on the command line opens before extensions are registered, and so in the text editor.
// Opening it from an extension comes after.
const vscode = require('vscode');

exports.activate = async () => {
  // It also runs in any other folder that the user goes on to open.
  const folder = vscode.workspace.workspaceFolders?.[0].uri;
  if (!folder?.path.endsWith('/media/sample')) return;
  const sample = vscode.Uri.joinPath(folder, 'bookshop.dump');
  await vscode.commands.executeCommand('vscode.open', sample, { preview: false });
};
