/* Opens an ICC profile and transforms one pixel from its colour space to sRGB. */
#include <lcms2.h>
#include <stddef.h>
#include <stdint.h>

static void transform_pixel(cmsHPROFILE from, cmsHPROFILE to) {
    cmsUInt32Number format = cmsFormatterForColorspaceOfProfile(from, 1, FALSE);
    cmsUInt32Number intent = cmsGetHeaderRenderingIntent(from);
    cmsHTRANSFORM transform = cmsCreateTransform(from, format, to, TYPE_RGB_8, intent, 0);
    if (!transform)
        return;

    uint8_t pixel[cmsMAXCHANNELS];
    uint8_t rgb[3];
    for (size_t channel = 0; channel < sizeof pixel; channel++)
        pixel[channel] = (uint8_t)(64 + 12 * channel);
    cmsDoTransform(transform, pixel, rgb, 1);
    cmsDeleteTransform(transform);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cmsHPROFILE profile = cmsOpenProfileFromMem(data, (cmsUInt32Number)size);
    if (!profile)
        return 0;

    cmsHPROFILE srgb = cmsCreate_sRGBProfile();
    if (srgb) {
        transform_pixel(profile, srgb);
        cmsCloseProfile(srgb);
    }
    cmsCloseProfile(profile);
    return 0;
}
