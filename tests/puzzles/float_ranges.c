/* Floats and doubles in narrow ranges, directly and through arithmetic. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
    struct {
        double latitude, radius, exact;
        float gain, celsius;
    } in;
    if (read(STDIN_FILENO, &in, sizeof in) != sizeof in)
        return 1;
    if (!(in.latitude > -33.8689 && in.latitude < -33.8688))
        return 1;
    if (in.exact != 6.02214076e23 || !(fabsf(in.gain - 0.7071F) < 1e-4F))
        return 1;
    double fahrenheit = in.celsius * 1.8 + 32, area = M_PI * in.radius * in.radius;
    if (fahrenheit >= 451 && fahrenheit <= 451.01 && area > 1000 && area < 1000.001)
        abort();
    return 0;
}
