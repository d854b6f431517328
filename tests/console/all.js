// Run from the repository's root, by `make test-console`.
import './journeys.js';
import './prepare.js';
import './training.js';
import './decisions.js';
import './monitoring.js';
import './interchange.js';
import './charts.js';
import './work.js';
import './files.js';
import './stale.js';
import './elsewhere.js';
import './views.js';
import './names.js';
import './token.js';
import './scale.js';
