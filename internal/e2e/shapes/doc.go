// Package shapes tests what the plain query's answer alone cannot show of joins, views, clocks, pages
// and unions: that they are of one moment, read little, resume, and give true reasons.
package shapes
