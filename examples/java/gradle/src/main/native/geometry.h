#pragma once

double circle_area(double radius);
