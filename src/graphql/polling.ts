import './source.js';
