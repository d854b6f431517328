// Run from the repository's root, by `make test-console`.
import './journeys.js';
import './views.js';
import './names.js';
import './token.js';
import './scale.js';
