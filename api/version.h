#pragma once

extern const char fitd_version[];
